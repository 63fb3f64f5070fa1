/* What a run read, kept and dropped. For contexts, allocations and bytes, read = kept + dropped. */
#pragma once

#include "formats/model/code_table.h"

/* Sums saturate. */
struct tally {
  uint64_t contexts;    /* Entries of the inputs, before equal ones are merged. */
  uint64_t allocations; /* These two are weighted. */
  uint64_t bytes;
};

static inline void tally_add(struct tally *sum, struct tally addend) {
  sum->contexts = add_saturating(sum->contexts, addend.contexts);
  sum->allocations = add_saturating(sum->allocations, addend.allocations);
  sum->bytes = add_saturating(sum->bytes, addend.bytes);
}

struct module_stats {
  struct tally kept;    /* Contexts whose innermost kept location is in this module. */
  struct tally dropped; /* Contexts with nothing left, by the module that is to blame. */
  uint64_t locations[LOCATION_STATE_COUNT]; /* Distinct addresses. */
};

struct skipped_input {
  const char *path, *reason;
};

struct stats {
  uint64_t files_read, file_bytes_read; /* Of those that count; bytes after decompression. */
  VEC(struct skipped_input) skipped;
  uint64_t files_written, file_bytes_written;

  uint64_t dumps;
  struct tally read, kept, dropped;
  struct tally dropped_by_reason[LOCATION_STATE_COUNT];
  uint64_t frames_dropped[LOCATION_STATE_COUNT]; /* From all stacks, the kept ones too. */
  uint64_t cut_stacks;              /* Seemingly cut at the runtime's malloc_context_size. */
  uint64_t contexts_written;        /* After merging. */
  uint64_t contexts_scaled;         /* To fit their fields. */
  VEC(struct module_stats) modules; /* By the code table's numbers; may be shorter than it. */

  uint64_t samples_read, samples_kept, samples_lost, samples_without_debug_info;
};

static inline struct module_stats *stats_of_module(struct stats *stats, uint32_t module) {
  while (stats->modules.count <= module)
    vec_push(&stats->modules, (struct module_stats){0});
  return &stats->modules.items[module];
}

/* Takes back samples that were kept for a binary, whose debug info then had no place for them. */
static inline void stats_drop_samples(struct stats *stats, uint64_t count) {
  stats->samples_kept -= count;
  stats->samples_without_debug_info += count;
}
