#include "converter/json_values.h"

#include "converter/printable.h"
#include "formats/base/memory.h"

json_t *json_count(uint64_t value) {
  return json_integer((json_int_t)MIN(value, INT64_MAX));
}

json_t *json_text(const char *text) {
  if (!text)
    return json_null();
  struct arena arena = {0};
  json_t *string = json_string(printable(&arena, text));
  arena_deinit(&arena);
  return string;
}

static int write_piece(const char *text, size_t size, void *out) {
  output_bytes(out, text, size);
  return 0;
}

void json_print(json_t *document, struct output *out) {
  /* Nine digits tell any two 32-bit floats apart. */
  if (json_dump_callback(document, write_piece, out, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) != 0)
    memory_exhausted();
  output_u8(out, '\n');
  json_decref(document);
}
