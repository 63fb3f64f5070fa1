/* An indexed instrumentation profile, carried from an input to the output without being decoded. */
#pragma once

#include "formats/base/compiler.h"

/* The parts of its file other than the header and any MemProf section. A part that the container
 * version or the flags leave out is empty. */
struct pgo_profile {
  unsigned container_version;
  uint64_t flags; /* The high half of the header's Version, without MemProf's bit. */
  /* The summaries and the counter table. They hold file offsets, so they must follow the header. */
  struct bytes counters;
  uint64_t hash_offset; /* Of the table's directory, from the start of the file. */
  struct bytes binary_ids, vtable_names, temporal_traces; /* These can stand anywhere. */
};

/* A profile that owns copies of the bytes that `parts` borrows. */
struct pgo_profile *pgo_profile_create(const struct pgo_profile *parts);

unsigned pgo_profile_container_version(const struct pgo_profile *pgo);

/* Accepts null. */
void pgo_profile_destroy(struct pgo_profile *pgo);
