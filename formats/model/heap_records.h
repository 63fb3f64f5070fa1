/* A reduced heap profile grouped by function, as LLVM's formats store it.
 *
 * A context stands once in the record of each function of its leaf's inline chain. */
#pragma once

#include "formats/model/heap_profile.h"

struct heap_record {
  uint64_t guid;
  const uint32_t *contexts; /* Indexes into the profile's contexts, ascending. */
  size_t context_count;
  const struct heap_call_site *call_sites; /* A run of the profile's. */
  size_t call_site_count;
};

struct heap_records {
  VEC(struct heap_record) list; /* Sorted by GUID. */
  uint32_t *contexts;
};

void heap_records_init(struct heap_records *records, const struct heap_profile *profile);
void heap_records_deinit(struct heap_records *records);

/* LLVM's MemProf summary. "Warm" is not cold. */
struct heap_summary {
  uint64_t contexts, cold_contexts, hot_contexts;
  uint64_t max_cold_size, max_warm_size, max_hot_size;
};

struct heap_summary heap_summarize(const struct heap_profile *profile,
                                   const struct heap_thresholds *thresholds);
