/* Lists of inputs, and response files. */
#include "converter/argument_files.h"
#include "unittests/fuzz/target.h"

#include <ctype.h>
#include <string.h>

static void check_list(struct arena *arena, struct bytes text) {
  input_list entries = {0};
  error_destroy(input_list_parse(arena, text, &entries));
  for (size_t i = 0; i < entries.count; i++) {
    const struct job_input *entry = &entries.items[i];
    if (!entry->weight || !*entry->path || isspace((unsigned char)*entry->path) ||
        strchr(entry->path, '\n'))
      abort();
  }
  vec_deinit(&entries);
}

/* Quoting a word, and splitting the result, must give the word back. */
static void check_round_trip(struct arena *arena, const char *word) {
  uint8_t *quoted = arena_array(arena, strlen(word) + 2, 2);
  size_t size = 0;
  quoted[size++] = '"';
  for (const char *at = word; *at; at++) {
    if (*at == '"' || *at == '\\')
      quoted[size++] = '\\';
    quoted[size++] = (uint8_t)*at;
  }
  quoted[size++] = '"';
  quoted[size++] = '\n';
  string_list again = {0};
  if (response_text_split(arena, (struct bytes){quoted, size}, &again) || again.count != 1 ||
      strcmp(again.items[0], word) != 0)
    abort();
  vec_deinit(&again);
}

static void check_response(struct arena *arena, struct bytes text) {
  string_list words = {0};
  error_destroy(response_text_split(arena, text, &words));
  for (size_t i = 0; i < words.count; i++)
    check_round_trip(arena, words.items[i]);
  vec_deinit(&words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (memchr(data, 0, size)) /* argument_file_read lets none through. */
    return -1;
  struct arena arena = {0};
  check_list(&arena, (struct bytes){data, size});
  check_response(&arena, (struct bytes){data, size});
  arena_deinit(&arena);
  return 0;
}
