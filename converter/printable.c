#include "converter/printable.h"

#include "formats/base/utf8.h"

#include <stdio.h>
#include <string.h>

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
