/* The number by which LLVM's profiles name a function. */
#pragma once

#include "formats/base/compiler.h"

/* The length of `name` without a final ".llvm.X" and then a final ".part.X", which the compiler
 * adds after it has read the profile. */
size_t function_stem_length(const char *name);

/* The first 8 bytes of the MD5 of exactly these characters, as a little-endian number. */
uint64_t function_guid_of_text(const char *text, size_t length);

/* The GUID of the stem of a linkage name. */
uint64_t function_guid(const char *name);
