/* Reading heap profiles of any kind into one, with its locations symbolized. */
#pragma once

#include "converter/heap/matching.h"
#include "formats/memprof_raw/read.h"
#include "formats/model/heap_profile.h"

/* Lets a caller see how the inputs were laid out. Either callback may be null. */
struct heap_observer {
  void (*input)(void *context, const struct job_input *input, const struct input_format *format);
  void (*dump)(void *context, const struct raw_dump *dump); /* After its stacks are read. */
  void *context;
};

/* Adds `inputs` to `profile`, whose code table is the session's. Every recorded location is kept,
 * and equal stacks may remain unmerged. For people, a job that names no binary is not an error.
 * `observer` may be null. */
MUST_USE struct error *heap_load(struct session *session, struct input_span inputs,
                                 const struct heap_observer *observer,
                                 struct heap_profile *profile);

/* heap_load for one of several profiles of a session. It leaves out heap_check_binaries, which the
 * caller runs after the last. */
MUST_USE struct error *heap_load_part(struct session *session, struct input_span inputs,
                                      const struct heap_observer *observer,
                                      struct heap_profile *profile);
