/* Writing the file that clang -fmemory-profile-use reads. */
#pragma once

#include "formats/base/output.h"
#include "formats/memprof_indexed/versions.h"
#include "formats/model/heap_profile.h"

struct indexed_options {
  struct indexed_versions versions;  /* Section 0, 2, 3 or 4. */
  struct heap_thresholds thresholds; /* For the summary of section 4. */
  unsigned threads;
};

/* `profile` is reduced, and the fields that it keeps are the schema. Only section 4 holds callee
 * GUIDs and data accesses. */
MUST_USE struct error *indexed_write(const struct heap_profile *profile,
                                     const struct indexed_options *options, struct output *out);
