#include "formats/memprof_yaml/name.h"

#include "formats/base/utf8.h"

#include <inttypes.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_/"

static bool needs_quotes(const char *text, size_t size) {
  static const char *const keywords[] = {"null", "true", "false", "yes", "no",
                                         "on",   "off",  "y",     "n"};
  for (size_t i = 0; i < COUNT_OF(keywords); i++)
    if (!strcasecmp(text, keywords[i]))
      return true;
  return !strspn(text, LETTERS) || strspn(text, LETTERS "0123456789.$-") != size;
}

static void write_quoted(const char *text, size_t size, struct output *out) {
  output_u8(out, '"');
  for (size_t i = 0; i < size; i++) {
    uint8_t byte = (uint8_t)text[i];
    uint32_t character = 0;
    size_t length = byte > '~' ? utf8_decode(text + i, &character) : 0;
    if (length) {
      output_printf(out, "\\U%08" PRIx32, character);
      i += length - 1;
    } else if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
      output_printf(out, "\\x%02x", byte);
    } else {
      output_u8(out, byte);
    }
  }
  output_u8(out, '"');
}

void memprof_yaml_write_name(struct bytes name, struct output *out) {
  const char *text = (const char *)name.data;
  if (needs_quotes(text, name.size))
    write_quoted(text, name.size, out);
  else
    output_text(out, text);
  output_u8(out, '\n');
}
