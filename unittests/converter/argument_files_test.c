#include "converter/argument_files.h"

#include "unittests/test.h"

#include <stdio.h>

static struct bytes bytes_of(const char *text) {
  return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* Asserts that `text` lists `expected`, which is "WEIGHT*PATH|" for each entry. */
static void assert_list(const char *text, const char *expected) {
  struct arena arena = {0};
  input_list entries = {0};
  assert_ok(input_list_parse(&arena, bytes_of(text), &entries));
  const char *joined = "";
  for (size_t i = 0; i < entries.count; i++)
    joined =
        arena_printf(&arena, "%s%u*%s|", joined, entries.items[i].weight, entries.items[i].path);
  ck_assert_str_eq(joined, expected);
  vec_deinit(&entries);
  arena_deinit(&arena);
}

static void assert_bad_list(const char *text, const char *words) {
  struct arena arena = {0};
  input_list entries = {0};
  assert_error(input_list_parse(&arena, bytes_of(text), &entries), words);
  vec_deinit(&entries);
  arena_deinit(&arena);
}

static void assert_words(const char *text, const char *expected) {
  struct arena arena = {0};
  string_list words = {0};
  assert_ok(response_text_split(&arena, bytes_of(text), &words));
  const char *joined = "";
  for (size_t i = 0; i < words.count; i++)
    joined = arena_printf(&arena, "%s<%s>", joined, words.items[i]);
  ck_assert_str_eq(joined, expected);
  vec_deinit(&words);
  arena_deinit(&arena);
}

TEST(a_list_has_weights_and_comments) {
  assert_list("# runs\na.raw\n\n3,b.raw\n  # 2,c.raw\n", "1*a.raw|3*b.raw|");
  assert_list("4294967295,a", "4294967295*a|");
  assert_list("", "");
}

TEST(a_list_may_be_saved_untidily) {
  assert_list("\xef\xbb\xbf a b.raw \r\n\t02 ,\tc.raw\r\n \r\n", "1*a b.raw|2*c.raw|");
}

TEST(a_listed_path_may_hold_commas_and_hashes) {
  assert_list("runs,old/a#1\n2,3,b\n", "1*runs,old/a#1|2*3,b|");
}

TEST(a_bad_weight_is_refused_with_its_line) {
  assert_bad_list("a\n0,b\n", "line 2: the weight '0'");
  assert_bad_list("-1,b\n", "the weight '-1'");
  assert_bad_list("1.5,b\n", "the weight '1.5'");
  assert_bad_list(",b\n", "the weight ''");
  assert_bad_list("4294967296,b\n", "the weight '4294967296'");
  assert_bad_list("99999999999999999999999,b\n", "is not a whole number");
  assert_bad_list("3, \n", "names no file");
}

TEST(response_words_are_split_at_white_space) {
  assert_words(" -o  out\ta\r\n\r\nb", "<-o><out><a><b>");
  assert_words("\xef\xbb\xbf# a comment\n  # another\na#b #c\n", "<a#b><#c>");
}

TEST(response_words_may_be_quoted) {
  assert_words("'a b' \"c'd\" e\\ f --x=\"g h\"i '' \\\\", "<a b><c'd><e f><--x=g hi><><\\>");
  assert_words("'it'\\''s' \"a\\\"b\"", "<it's><a\"b>");
}

TEST(a_response_line_may_end_in_a_backslash) {
  assert_words("a \\\n  b\\\nc \\\r\nd", "<a><b><c><d>");
}

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  ck_assert_ptr_nonnull(file);
  fputs(text, file);
  fclose(file);
}

static void assert_bad_response(const char *word, const char *words) {
  struct expanded_arguments arguments = {0};
  assert_error(expanded_arguments_add(&arguments, word), words);
  expanded_arguments_deinit(&arguments);
}

TEST(response_files_nest) {
  test_enter_scratch_folder();
  write_file("outer", "a @inner d");
  write_file("inner", "b c");
  struct expanded_arguments arguments = {0};
  assert_ok(expanded_arguments_add(&arguments, "@outer"));
  ck_assert_uint_eq(arguments.words.count, 4);
  for (size_t i = 0; i < 4; i++)
    ck_assert_str_eq(arguments.words.items[i], ((const char *[]){"a", "b", "c", "d"})[i]);
  ck_assert_uint_eq(arguments.files.count, 2);
  expanded_arguments_deinit(&arguments);
}

TEST(bad_response_files_are_refused) {
  test_enter_scratch_folder();
  write_file("loop", "@loop");
  assert_bad_response("@loop", "nested more than 16 deep");
  write_file("quote", "a\n'b c\n");
  assert_bad_response("@quote", "quote: line 2: a ' is not closed");
  assert_bad_response("@absent", "response file: absent: ");
}

TEST(response_files_cannot_multiply_without_bound) {
  test_enter_scratch_folder();
  write_file("a", "@b @b @b @b @b @b @b @b @b @b @b @b");
  write_file("b", "@c @c @c @c @c @c @c @c @c @c @c @c");
  write_file("c", "@d @d @d @d @d @d @d @d @d @d @d @d");
  write_file("d", "@e @e @e @e @e @e @e @e @e @e @e @e");
  write_file("e", "");
  assert_bad_response("@a", "past the limit of 10000 response files");
}
