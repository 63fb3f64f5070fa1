/* The instrumentation-profile container around a MemProf section. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/pgo_profile.h"

struct container {
  unsigned version;
  const struct pgo_profile *pgo; /* Null for a file with no counters. Has the same version. */
};

/* Where the MemProf section will start: a multiple of 8. */
uint64_t container_head_size(const struct container *container);

/* What comes before, and after, a MemProf section of `section_size` bytes. */
void container_write_head(const struct container *container, uint64_t section_size,
                          struct output *out);
void container_write_tail(const struct container *container, struct output *out);
