/* Names from profiles and binaries, made safe to show. */
#pragma once

#include "formats/base/arena.h"

/* `text` itself if it is valid UTF-8 and holds nothing that steers a terminal or reorders a line.
 * Otherwise a copy in `arena` with each such byte spelled "\xNN". Null stays null. */
const char *printable(struct arena *arena, const char *text);
