#include "converter/cli/symbolize_json.h"

#include "formats/base/utf8.h"

static void break_line(const struct json_writer *json) {
  if (!json->pretty)
    return;
  size_t indent = 2 * (size_t)json->depth;
  output_u8(json->out, '\n');
  memset(output_extend(json->out, indent), ' ', indent);
}

static void start_value(struct json_writer *json, const char *key) {
  if (json->depth) {
    if (json->has_members)
      output_u8(json->out, ',');
    break_line(json);
  }
  json->has_members = true;
  if (!key)
    return;
  output_u8(json->out, '"');
  output_text(json->out, key);
  output_text(json->out, json->pretty ? "\": " : "\":");
}

void json_write_open(struct json_writer *json, const char *key, char bracket) {
  start_value(json, key);
  output_u8(json->out, (uint8_t)bracket);
  json->depth++;
  json->has_members = false;
}

void json_write_close(struct json_writer *json, char bracket) {
  json->depth--;
  if (json->has_members)
    break_line(json);
  output_u8(json->out, (uint8_t)bracket);
  json->has_members = true;
}

void json_write_number(struct json_writer *json, const char *key, uint64_t number) {
  start_value(json, key);
  output_decimal(json->out, number);
}

static bool is_plain(char byte) {
  return (uint8_t)byte >= ' ' && (uint8_t)byte < 0x80 && byte != '"' && byte != '\\';
}

/* Gives the number of bytes that it took. */
static size_t write_special(struct output *out, const char *text) {
  static const char escaped[] = "\"\\\t\n\r";
  static const char letters[] = "\"\\tnr";
  const char *known = strchr(escaped, *text);
  uint32_t character;
  size_t size = utf8_decode(text, &character);
  if (known)
    output_printf(out, "\\%c", letters[known - escaped]);
  else if (size == 1)
    output_printf(out, "\\u%04x", character);
  else if (size)
    output_bytes(out, text, size);
  else
    output_text(out, "\xef\xbf\xbd");
  return MAX(size, 1);
}

void json_write_text(struct json_writer *json, const char *key, const char *text) {
  start_value(json, key);
  output_u8(json->out, '"');
  while (text && *text) {
    size_t size = 0;
    while (is_plain(text[size]))
      size++;
    output_bytes(json->out, text, size);
    text += size;
    if (*text)
      text += write_special(json->out, text);
  }
  output_u8(json->out, '"');
}
