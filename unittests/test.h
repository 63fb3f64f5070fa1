/* Check tests that register themselves, with one suite for each source file.
 *
 *   TEST(cursor_stops_at_the_end) { ck_assert(...); }
 *
 * CK_RUN_CASE=NAME runs one test. */
#pragma once

#include "formats/base/error.h"

#include <check.h>
#include <string.h>

void test_register(const char *file, const TTest *test);

#define TEST(name)                                                                                 \
  static void name##_body(void);                                                                   \
  START_TEST(name) {                                                                               \
    name##_body();                                                                                 \
  }                                                                                                \
  END_TEST                                                                                         \
  __attribute__((constructor)) static void name##_register(void) {                                 \
    test_register(__FILE__, name);                                                                 \
  }                                                                                                \
  static void name##_body(void)

void check_ok(struct error *err, const char *file, int line);
void check_error(struct error *err, const char *words, const char *file, int line);

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)

/* Asserts that `call` fails with a message that contains `words`. */
#define assert_error(call, words) check_error(call, words, __FILE__, __LINE__)

/* The next number of a sequence that depends only on the first value of `*seed`. */
uint64_t test_random(uint64_t *seed);

/* Makes a new, empty folder the current one. The runner removes it. */
void test_enter_scratch_folder(void);
