/* Compressed sections: zlib and zstd under SHF_COMPRESSED, the older .zdebug_ ones, and xz.
 *
 * Each may grow as far as a compressed stream may in memory; see STREAM_FREE_WINDOW. Errors name
 * the section but not the file. */
#pragma once

#include "symbolize/object.h"

bool section_is_compressed(const struct object_section *section);

/* Free `out->data`. */
MUST_USE struct error *section_decompress(const struct object *object,
                                          const struct object_section *section, struct bytes *out);
MUST_USE struct error *section_decompress_xz(const struct object_section *section,
                                             struct bytes *out);
