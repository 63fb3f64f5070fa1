#include "converter/depfile.h"

#include "unittests/test.h"

/* None of these files exists, which does not keep one out of a depfile. */
static struct error *write_for(struct output *out, const char *const *names) {
  test_enter_scratch_folder();
  string_list paths = {0};
  for (; *names; names++)
    vec_push(&paths, *names);
  output_open_memory(out);
  struct error *err = depfile_write(out, "the out", &paths);
  output_u8(out, 0);
  vec_deinit(&paths);
  return err;
}

static void assert_depfile(const char *const *names, const char *expected) {
  struct output out;
  assert_ok(write_for(&out, names));
  ck_assert_str_eq((const char *)output_contents(&out).data, expected);
  output_discard(&out);
}

TEST(a_depfile_lists_each_file_once) {
  assert_depfile((const char *[]){"a", "-", "b", "/dev/null", "a", NULL},
                 "the\\ out: \\\n  a \\\n  b\na:\nb:\n");
}

TEST(a_depfile_escapes_names) {
  assert_depfile((const char *[]){"a b#$:c\\d\\ e%", NULL},
                 "the\\ out: \\\n  a\\ b\\#$$\\:c\\d\\\\\\ e%\n");
}

TEST(a_depfile_never_reads_as_an_assignment) {
  assert_depfile((const char *[]){"a=b", "c", NULL}, "the\\ out: \\\n  c \\\n  a=b\nc:\n");
  assert_depfile((const char *[]){"a=b", NULL}, "the\\ out: /dev/null \\\n  a=b\n");
}

TEST(a_depfile_refuses_names_that_would_become_syntax) {
  const char *const names[] = {"a\nb", "a\tb", "a;b", "a|b", "a\\"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    struct output out;
    assert_error(write_for(&out, (const char *[]){names[i], NULL}), "a depfile cannot hold");
    output_discard(&out);
  }
}
