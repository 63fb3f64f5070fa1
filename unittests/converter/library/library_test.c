#include <profconv.h>

#include "unittests/test.h"

static void assert_refused(const struct profconv_convert_options *options, const char *words) {
  assert_error((struct error *)profconv_convert(options), words);
}

static struct profconv_convert_options usable_options(void) {
  static const char *const inputs[] = {"absent.raw", NULL};
  test_enter_scratch_folder();
  return (struct profconv_convert_options){
      .size = sizeof(struct profconv_convert_options), .inputs = inputs, .output = "out"};
}

TEST(options_need_their_size) {
  struct profconv_convert_options options = usable_options();
  options.size = 0;
  assert_refused(&options, "set `size`");
}

TEST(the_options_of_an_earlier_version_work) {
  struct profconv_convert_options options = usable_options();
  options.size = offsetof(struct profconv_convert_options, output_dir);
  options.output_dir = "is not read";
  assert_refused(&options, "absent.raw: ");
}

TEST(the_options_of_a_later_version_work_unless_a_new_one_is_set) {
  struct {
    struct profconv_convert_options known;
    uint64_t new_option;
  } later = {.known = usable_options()};
  later.known.size = sizeof later;
  assert_refused(&later.known, "absent.raw: ");
  later.new_option = 1;
  assert_refused(&later.known, "install a later version");
}

TEST(wrong_options_are_errors) {
  assert_refused(NULL, "`output` or `output_dir`");
  const struct profconv_convert_options usable = usable_options();
  struct profconv_convert_options options = usable;
  options.inputs = NULL;
  assert_refused(&options, "names no profile");
  options = usable;
  options.weights = (const uint32_t[]){0};
  assert_refused(&options, "its weight is 0");
  options = usable;
  memset(&options.format, 0x7f, sizeof options.format);
  assert_refused(&options, "not a profconv_format");
  options = usable;
  options.memprof_version = 1;
  assert_refused(&options, "choose 2, 3 or 4");
  options = usable;
  options.clang_version = 99;
  assert_refused(&options, "99");
}

TEST(a_symbolizer_that_cannot_be_made_is_null) {
  struct profconv_symbolizer *symbolizer;
  assert_error((struct error *)profconv_symbolizer_create("/dev/null", NULL, &symbolizer),
               "/dev/null");
  ck_assert_ptr_null(symbolizer);
  profconv_symbolizer_destroy(symbolizer);
}

TEST(a_symbolizer_takes_empty_batches_and_unknown_addresses) {
  struct profconv_symbolizer *symbolizer;
  assert_ok((struct error *)profconv_symbolizer_create("/proc/self/exe", NULL, &symbolizer));
  assert_ok((struct error *)profconv_symbolize(symbolizer, NULL, 0, NULL));
  struct profconv_location location;
  assert_ok(
      (struct error *)profconv_symbolize(symbolizer, &(uint64_t){UINT64_MAX - 1}, 1, &location));
  ck_assert(!location.has_debug_info);
  profconv_symbolizer_destroy(symbolizer);
}
