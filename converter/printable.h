/* Names from profiles and binaries, made safe to show. */
#pragma once

#include "formats/base/arena.h"

/* `text` itself if it is valid UTF-8 and holds nothing that steers a terminal or reorders a line.
 * Otherwise a copy in `arena` with each such byte spelled "\xNN". Null stays null. */
const char *printable(struct arena *arena, const char *text);

/* Decodes the character at `text` and gives its length in bytes, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *text, uint32_t *character);
