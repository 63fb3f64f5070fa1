#include "converter/printable.h"

#include <stdio.h>
#include <string.h>

size_t utf8_decode(const char *text, uint32_t *character) {
  static const uint32_t least_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
  const uint8_t *bytes = (const uint8_t *)text;
  *character = bytes[0];
  if (bytes[0] < 0x80)
    return 1;
  size_t size = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
  if (size < 2 || size > 4)
    return 0;
  uint32_t value = bytes[0] & (0x7fU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    value = value << 6 | (bytes[i] & 0x3fU);
  }
  *character = value;
  bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
  return value < least_of_size[size] || value > 0x10ffff || is_surrogate ? 0 : size;
}

/* Control characters, Unicode's line separators and direction controls, and non-characters. */
static bool steers(uint32_t c) {
  return c < ' ' || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

static size_t printable_length(const char *text) {
  for (const char *at = text;;) {
    while (*at >= ' ' && *at <= '~')
      at++;
    uint32_t character;
    size_t size = utf8_decode(at, &character);
    if (size == 0 || steers(character))
      return (size_t)(at - text);
    at += size;
  }
}

const char *printable(struct arena *arena, const char *text) {
  if (!text || text[printable_length(text)] == 0)
    return text;
  char *copy = arena_array(arena, strlen(text) + 1, sizeof "\\xff" - 1);
  for (char *end = copy; *text;) {
    size_t length = printable_length(text);
    end = mempcpy(end, text, length);
    text += length;
    if (*text)
      end += snprintf(end, sizeof "\\xff", "\\x%02x", (uint8_t)*text++);
  }
  return copy;
}
