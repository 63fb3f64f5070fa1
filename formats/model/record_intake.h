/* Turning per-function records, as indexed and YAML profiles list them, back into a heap profile.
 *
 * Such a file lists a context in the record of every function of its leaf's inline chain, or, if
 * written by hand, of only some. The first of those records to list a stack speaks for it: all its
 * entries with that stack count, and those of the other records do not. llvm-profdata also lists a
 * context k times for a function that is k times in the chain, and that counts once too. */
#pragma once

#include "formats/base/error.h"
#include "formats/model/heap_profile.h"

/* Borrowed numbers from record_intake_frame, leaf first. */
struct frame_list {
  const uint32_t *frames;
  size_t count;
};

/* Serves one file. */
struct record_intake;

struct record_intake *record_intake_create(struct heap_profile *profile);
void record_intake_destroy(struct record_intake *intake);

/* Says that the entries to come belong to another profile, which shares only the frame numbers. */
void record_intake_end_profile(struct record_intake *intake);

/* The number of a frame. Only the 16 low bits of `line_offset` count, as in clang. */
uint32_t record_intake_frame(struct record_intake *intake, uint64_t guid, uint32_t line_offset,
                             uint32_t column, bool is_inline);

static inline bool frame_number_is_inline(uint32_t frame) {
  return frame & 1;
}

/* How often the function `guid` is in the inline chain that `stack` starts with. Once one record of
 * such a function has had its entries added, a reader may skip those of later ones. */
size_t record_intake_leaf_count(const struct record_intake *intake, uint64_t guid,
                                struct frame_list stack);

/* An entry of the AllocSites of the function `guid`, whose block has the fields `known`. */
MUST_USE struct error *record_intake_alloc_site(struct record_intake *intake, uint64_t guid,
                                                struct frame_list frames,
                                                const struct heap_block *block, heap_schema known);

/* An entry of its CallSites. */
MUST_USE struct error *record_intake_call_site(struct record_intake *intake, uint64_t guid,
                                               struct frame_list chain, const uint64_t *callees,
                                               size_t callee_count);
