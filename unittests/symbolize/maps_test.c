#include "symbolize/maps.h"

#include "unittests/test.h"

static struct error *parse(struct maps *maps, const char *text) {
  return maps_parse(maps, (struct bytes){(const uint8_t *)text, strlen(text)});
}

static void assert_rejected(const char *line) {
  struct maps maps = {0};
  char *text = memory_printf("1-2 r-xp 0 8:1 5\n%s\n3-4 r-xp 0 8:1 5\n", line);
  struct error *err = parse(&maps, text);
  ck_assert_msg(err, "accepted '%s'", line);
  assert_error(err, "line 2");
  free(text);
  maps_deinit(&maps);
}

TEST(maps_reject_each_kind_of_malformed_line) {
  static const char *const lines[] = {
      "-20 r-xp 0 8:1 5",
      "10- r-xp 0 8:1 5",
      "10-20 r-xp 0 :1 5",
      "10-20 r-xp 0 8:1 ",
      "g-20 r-xp 0 8:1 5",
      "10-20g r-xp 0 8:1 5",
      "10 -20 r-xp 0 8:1 5",
      "10-20 r-xp 0 8 :1 5",
      "10-20 r-xp 0 8: 1 5",
      "10-20 r-p 0 8:1 5",
      "10-20 r-xp0 8:1 5",
      "10-20 r-x- 0 8:1 5",
      "10-20 xxxx 0 8:1 5",
      "10-20 rrxp 0 8:1 5",
      "10-20 r-wp 0 8:1 5",
      "10-20 r-xp 08:1 5",
      "10-20 r-xp 0 8:15",
      "10-20 r-xp 0 8:1 5/lib/a.so",
      "10-20 r-xp 0 8:1 5a",
      "1000-20003000-4000 r-xp 0 8:1 5",
      "+10-20 r-xp 0 8:1 5",
      "0x10-0x20 r-xp 0 8:1 5",
      " 10-20 r-xp 0 8:1 5",
      "10-10000000000000020 r-xp 0 8:1 5",
      "10-20 r-xp 0 8:1 18446744073709551616",
      "20-20 r-xp 0 8:1 5",
      "20-10 r-xp 0 8:1 5",
  };
  for (size_t i = 0; i < COUNT_OF(lines); i++)
    assert_rejected(lines[i]);
}

TEST(maps_reject_every_line_that_stops_before_the_inode) {
  char line[] = "10-20 r-xp 0 8:1 5";
  for (size_t size = strlen(line); size--;) {
    line[size] = '\0';
    assert_rejected(line);
  }
}

TEST(maps_keep_whole_names_and_flag_devices) {
  static const struct maps_entry wanted[] = {
      {.name = "/opt/my  app "},
      {.name = "/lib/a.so", .deleted = true},
      {.name = ""},
      {.name = "[anon:any text]"},
      {.name = "/two\nlines\\x"},
      {.name = "/dev/zero", .deleted = true, .is_device = true},
      {.name = "/dev/", .is_device = true},
      {.name = "/dev/ashmem/heap"},
      {.name = "/devel/x"},
      {.name = ""},
  };
  struct maps maps = {0};
  assert_ok(parse(&maps, "\xef\xbb\xbf"
                         "1-2 r-xp 0 8:1 5      /opt/my  app \n"
                         "2-3 r-xp 0 8:1 5 /lib/a.so (deleted)\r\n"
                         "3-4 rw-p 0 00:00 0 \n"
                         "4-5 rw-p 0 00:00 0 [anon:any text]\n"
                         "5-6 r--p 0 8:1 5 /two\\012lines\\x\n"
                         "6-7 rw-s 0 0:5 7 /dev/zero (deleted)\n"
                         "7-8 rw-s 0 0:5 7 /dev/\n"
                         "8-9 rw-s 0 0:5 7 /dev/ashmem/heap\n"
                         "9-A r--p 0 8:1 5 /devel/x\n"
                         "ffffffffff600000-ffffffffff601000  --xp  0  00:00  0"));
  ck_assert_uint_eq(maps.entries.count, COUNT_OF(wanted));
  for (size_t i = 0; i < COUNT_OF(wanted); i++) {
    ck_assert_str_eq(maps.entries.items[i].name, wanted[i].name);
    ck_assert_int_eq(maps.entries.items[i].deleted, wanted[i].deleted);
    ck_assert_int_eq(maps.entries.items[i].is_device, wanted[i].is_device);
  }
  maps_deinit(&maps);
}

TEST(maps_translate_to_file_offsets_in_any_order_of_lines) {
  struct maps maps = {0};
  assert_ok(parse(&maps, "5000-6000 r-xp 2000 8:1 5 /b\n1000-2000 r--p 0 8:1 5 /a\n"));
  const struct mapping *mapping = address_space_find(&maps.space, 0x5010);
  ck_assert(mapping && mapping->executable);
  ck_assert_uint_eq(mapping_translate(mapping, 0x5010), 0x2010);
  ck_assert_str_eq(maps.entries.items[mapping->module].name, "/b");
  ck_assert(!address_space_find(&maps.space, 0x1000)->executable);
  ck_assert_ptr_null(address_space_find(&maps.space, 0x2000));
  maps_deinit(&maps);
}

TEST(maps_of_this_process_hold_this_code) {
  struct maps maps = {0};
  assert_ok(maps_read(&maps, "/proc/self/maps"));
  const struct mapping *mapping = address_space_find(&maps.space, (uintptr_t)maps_read);
  ck_assert(mapping && mapping->executable);
  ck_assert_str_eq(basename(maps.entries.items[mapping->module].name), "unit_tests");
  maps_deinit(&maps);
}
