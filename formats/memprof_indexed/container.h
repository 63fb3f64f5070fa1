/* The instrumentation-profile container around a MemProf section. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/pgo_profile.h"

#define CONTAINER_MAGIC UINT64_C(0x8169666f72706cff)

enum { CONTAINER_OLDEST = 8, CONTAINER_NEWEST = 14 };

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

/* What container_read finds in a file. */
struct container_contents {
  struct pgo_profile parts; /* Borrowed from the file. */
  bool has_counters;        /* Whether `parts` is an instrumentation profile, or only a frame. */
  uint64_t memprof_offset;  /* 0 if there is no MemProf section. */
};

MUST_USE struct error *container_read(struct bytes file, struct container_contents *contents);
