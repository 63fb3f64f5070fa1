/* Whether the binaries that a user gave are the ones that wrote the raw profiles. */
#pragma once

#include "converter/session.h"
#include "formats/memprof_raw/read.h"

/* The error for a dump, of version 3 or later, whose binaries we do not have. */
MUST_USE struct error *heap_no_binary_matches(const struct session *session,
                                              const struct raw_dump *dump);

/* Fails if a named binary that no input has matched shows itself to be stale by that: a program,
 * while some dump's main program is unmatched, or a library that a matched program needs. */
MUST_USE struct error *heap_refuse_stale_binaries(const struct session *session);

/* That, and warnings: of each other named binary that matched nothing, of a program that was left
 * out, and of a rebuilt library in a folder of binaries. */
MUST_USE struct error *heap_check_binaries(const struct session *session);
