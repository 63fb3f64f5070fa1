/* Reading a raw heap profile: each PC is placed in a module of its own dump. */
#pragma once

#include "converter/heap/load.h"

/* Adds the dumps of `stream` to the empty `profile`. The session learns which binaries they match
 * only if all of them can be read. */
MUST_USE struct error *heap_read_raw(struct session *session, const struct job_input *input,
                                     struct stream *stream, const struct heap_observer *observer,
                                     struct heap_profile *profile);
