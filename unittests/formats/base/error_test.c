#include "unittests/test.h"

#include <errno.h>

TEST(error_reads_as_file_cause_and_remedy_on_one_line) {
  struct error *err = error_advise(error_wrap(error_create("cause"), "a\nb\x1b"), "remedy");
  ck_assert_str_eq(error_text(err), "a\\x0ab\\x1b: cause; remedy");
  error_destroy(err);
}

TEST(error_from_errno_adds_the_usual_remedy) {
  errno = ENOSPC;
  assert_error(error_from_errno("out"), "out: No space left on device; free some space");
}
