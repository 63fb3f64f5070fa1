/* A heap profile in memory, whatever format it came from or goes to.
 *
 * As read, its stacks hold every recorded location. Once *reduced* (converter/heap/reduce.h) it is
 * what a compiler gets: stacks hold only bare chains, from a code table that has just those in
 * use and numbers them in the order of their frames from the root; contexts are distinct and
 * sorted; and call sites are complete, distinct and sorted by GUID, then location. Writers for the
 * compiler take a reduced profile. */
#pragma once

#include "formats/base/error.h"
#include "formats/model/heap_contexts.h"

/* An entry of the CallSites list of the function `guid`. */
struct heap_call_site {
  uint64_t guid;
  uint32_t location; /* A bare chain that holds all of the entry's frames. */
  uint32_t callee_count;
  const uint64_t *callees; /* GUIDs, in the code table's arena. Sorted and distinct once reduced. */
};

struct heap_profile {
  struct code_table *code;  /* Borrowed, and shared by the profiles of a run; later `chains`. */
  struct code_table chains; /* Empty until reduced. It borrows frames from the shared table. */
  struct heap_contexts contexts;
  VEC(struct heap_call_site) call_sites; /* Until reduced, only those that an input listed. */
  size_t merged_call_site_count;         /* How many there were when last merged. */
  heap_schema recorded;                  /* The fields that some input had. */
  struct data_access *data_access;       /* Null if none; see data_access.h. */
  struct pgo_profile *pgo;               /* Null if none; see pgo_profile.h. */
};

void heap_profile_init(struct heap_profile *profile, struct code_table *code, heap_schema schema,
                       bool keep_histograms);
void heap_profile_deinit(struct heap_profile *profile);

/* Moves everything of `from` into `profile`, counting it `weight` times. On failure, which a second
 * instrumentation profile causes, neither changes. */
MUST_USE struct error *heap_profile_absorb(struct heap_profile *profile, struct heap_profile *from,
                                           uint32_t weight);

/* Sorts the call sites, and makes one of those that differ only in their callees. */
void heap_profile_merge_call_sites(struct heap_profile *profile);
