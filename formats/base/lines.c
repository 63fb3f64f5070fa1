#include "formats/base/lines.h"

#include <string.h>

struct bytes text_without_bom(struct bytes text) {
  static const uint8_t bom[] = {0xef, 0xbb, 0xbf};
  if (text.size >= sizeof bom && memcmp(text.data, bom, sizeof bom) == 0)
    return (struct bytes){text.data + sizeof bom, text.size - sizeof bom};
  return text;
}

/* isspace would follow the locale of the program that the library is linked into. */
static bool is_space(uint8_t c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

struct bytes text_trimmed(struct bytes text) {
  while (text.size && is_space(text.data[0]))
    text = (struct bytes){text.data + 1, text.size - 1};
  while (text.size && is_space(text.data[text.size - 1]))
    text.size--;
  return text;
}

struct lines lines_over(struct bytes text) {
  bool has_lf = text.size && memchr(text.data, '\n', text.size);
  return (struct lines){.rest = text_without_bom(text), .terminator = has_lf ? '\n' : '\r'};
}

bool lines_next(struct lines *lines, struct bytes *line) {
  struct bytes rest = lines->rest;
  if (!rest.size)
    return false;
  const uint8_t *newline = memchr(rest.data, lines->terminator, rest.size);
  size_t length = newline ? (size_t)(newline - rest.data) : rest.size;
  size_t used = newline ? length + 1 : length;
  if (length && rest.data[length - 1] == '\r')
    length--;
  *line = (struct bytes){rest.data, length};
  lines->rest = (struct bytes){rest.data + used, rest.size - used};
  lines->number++;
  return true;
}
