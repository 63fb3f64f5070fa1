/* Telling the kinds of input apart by their content. */
#pragma once

#include "formats/base/stream.h"

enum input_kind { INPUT_MEMPROF_RAW, INPUT_MEMPROF_INDEXED, INPUT_MEMPROF_YAML, INPUT_PERF_DATA };

/* Profiles of one family can be merged with each other. */
enum profile_family { FAMILY_HEAP, FAMILY_SAMPLES };

struct input_format {
  enum input_kind kind;
  enum profile_family family;
  const char *key;         /* For scripts: "memprof-raw". */
  const char *description; /* For people: "raw MemProf profile". */
};

/* Looks at the start of `stream` without moving it. For something that we do not read, the error
 * says what it is, where we can tell, and what to do. */
MUST_USE struct error *recognize_input(struct stream *stream, const struct input_format **format);
