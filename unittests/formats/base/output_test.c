#include "formats/base/mapped_file.h"
#include "formats/base/output_parallel.h"
#include "unittests/test.h"

#include <sys/stat.h>
#include <unistd.h>

static struct error *write_text(const char *path, const char *text) {
  struct output out;
  struct error *err = output_open(&out, path);
  if (!err)
    output_text(&out, text);
  return output_finish(&out, err);
}

static void assert_contents(const char *path, const char *text) {
  struct bytes contents;
  assert_ok(mapped_file_open(path, &contents));
  ck_assert_uint_eq(contents.size, strlen(text));
  ck_assert_mem_eq(contents.data, text, contents.size);
  mapped_file_close(&contents);
}

TEST(output_appears_only_on_commit) {
  test_enter_scratch_folder();
  assert_ok(write_text("file", "old"));
  struct output out;
  assert_ok(output_open(&out, "file"));
  output_text(&out, "new");
  ck_assert(output_flush(&out));
  assert_contents("file", "old");
  output_discard(&out);
  assert_contents("file", "old");
  ck_assert_int_eq(unlink("file"), 0);
  char folder[PATH_MAX];
  ck_assert_ptr_nonnull(getcwd(folder, sizeof folder));
  ck_assert_msg(rmdir(folder) == 0, "a temporary file is left");
}

TEST(output_goes_through_a_link_and_keeps_the_mode) {
  test_enter_scratch_folder();
  ck_assert_int_eq(symlink("target", "link"), 0);
  assert_ok(write_text("link", "first"));
  ck_assert_int_eq(chmod("target", 0640), 0);
  assert_ok(write_text("link", "second"));
  assert_contents("target", "second");
  struct stat status;
  ck_assert_int_eq(stat("target", &status), 0);
  ck_assert_uint_eq(status.st_mode & ACCESSPERMS, 0640);
}

TEST(output_errors_name_the_file) {
  test_enter_scratch_folder();
  assert_error(write_text("/dev/full", "x"), "/dev/full: cannot be written: No space");
  assert_error(write_text("no/file", "x"), "no/file: cannot be written: No such file");
  assert_error(write_text(".", "x"), ".: cannot be written: Is a directory");
}

static void render_number(void *context, size_t index, struct output *piece) {
  (void)context;
  output_decimal(piece, index * index);
  output_u8(piece, ' ');
}

TEST(output_parallel_keeps_the_order_of_its_pieces) {
  struct output expected;
  struct output found;
  output_open_memory(&expected);
  output_open_memory(&found);
  for (size_t i = 0; i < 500; i++)
    output_printf(&expected, "%zu ", i * i);
  output_parallel(&found, 4, 500, render_number, NULL);
  ck_assert_uint_eq(output_offset(&found), output_offset(&expected));
  ck_assert_mem_eq(output_contents(&found).data, output_contents(&expected).data,
                   output_offset(&found));
  output_discard(&expected);
  output_discard(&found);
}
