/* Finding the files that hold a binary's debug info. Every candidate is checked against the build
 * id or checksum that leads to it, so a stale file is never used. The caller closes a result. */
#pragma once

#include "symbolize/candidates.h"
#include "symbolize/symbolizer.h"

/* The separate debug file of `binary`: by build id, then by .gnu_debuglink, then from debuginfod if
 * that was asked for. One with DWARF beats one with only symbols. Null if there is neither. */
struct object *debug_file_find(const struct object *binary, const struct debug_search *search,
                               struct candidates *candidates);

/* The file into which dwz moved what `holder` shares with others. Null if `holder` names none, or
 * else `candidates` has misses. */
struct object *supplement_find(const struct object *holder, const struct debug_search *search,
                               struct candidates *candidates);
