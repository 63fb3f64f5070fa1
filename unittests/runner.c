/* Runs every test that registered itself through test.h. */
#include "unittests/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 120 };

static SRunner *runner;
static char scratch_root[] = P_tmpdir "/profconv-tests-XXXXXX";

void test_register(const char *file, const TTest *test) {
  static const char *current_file;
  static Suite *suite;
  if (!runner)
    runner = srunner_create(NULL);
  if (!current_file || strcmp(file, current_file) != 0) {
    current_file = file;
    suite = suite_create(basename(file));
    srunner_add_suite(runner, suite);
  }
  TCase *test_case = tcase_create(test->name);
  tcase_set_timeout(test_case, TIMEOUT_SECONDS);
  tcase_add_test(test_case, test);
  suite_add_tcase(suite, test_case);
}

void check_ok(struct error *err, const char *file, int line) {
  ck_assert_msg(!err, "%s:%d: unexpected error: %s", file, line, err ? error_text(err) : "");
}

void check_error(struct error *err, const char *words, const char *file, int line) {
  const char *text = err ? error_text(err) : "no error";
  ck_assert_msg(err && strstr(text, words), "%s:%d: expected \"%s\", found \"%s\"", file, line,
                words, text);
  error_destroy(err);
}

uint64_t test_random(uint64_t *seed) {
  *seed = (*seed * UINT64_C(6364136223846793005)) + 1;
  return *seed ^ (*seed >> 32);
}

void test_enter_scratch_folder(void) {
  char name[] = "XXXXXX";
  ck_assert(chdir(scratch_root) == 0 && mkdtemp(name) && chdir(name) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

int main(void) {
  if (!runner || !mkdtemp(scratch_root))
    return EXIT_FAILURE;
  srunner_run_all(runner, CK_ENV);
  bool passed = srunner_ntests_failed(runner) == 0 && srunner_ntests_run(runner) > 0;
  srunner_free(runner);
  nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
