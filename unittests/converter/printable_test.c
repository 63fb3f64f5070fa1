#include "converter/printable.h"

#include "unittests/test.h"

TEST(printable_leaves_good_text_alone) {
  struct arena arena = {0};
  static const char *const texts[] = {
      "", "std::map<K, V>::at", "gro\xc3\x9f", "\xe5\x9c\xa8", "\xf0\x9f\x98\x80", NULL};
  for (size_t i = 0; i < COUNT_OF(texts); i++)
    ck_assert_ptr_eq(printable(&arena, texts[i]), texts[i]);
  arena_deinit(&arena);
}

TEST(printable_spells_out_controls_and_what_is_not_utf8) {
  static const char *const cases[][2] = {
      {"a\033[2J\n\177", "a\\x1b[2J\\x0a\\x7f"},
      {"\xc2\x9b", "\\xc2\\x9b"},                   /* An escape sequence in one character. */
      {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},          /* A line separator. */
      {"\xc0\xaf", "\\xc0\\xaf"},                   /* Overlong. */
      {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* A surrogate. */
      {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* Past the last character. */
      {"\xe5\x9c", "\\xe5\\x9c"},                   /* Cut short. */
      {"\xff\xe5\x9c\xa8", "\\xff\xe5\x9c\xa8"},
  };
  struct arena arena = {0};
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    ck_assert_str_eq(printable(&arena, cases[i][0]), cases[i][1]);
  arena_deinit(&arena);
}
