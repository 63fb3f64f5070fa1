/* Text as characters. */
#pragma once

#include "formats/base/compiler.h"

/* Decodes the character at `text` and gives its length in bytes, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *text, uint32_t *character);
