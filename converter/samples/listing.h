/* The instructions of the functions that ran, and how often each did: the second step towards a
 * sample profile. */
#pragma once

#include "converter/samples/flow.h"

/* One range of one function, or a short gap between two. */
struct listed_range {
  uint64_t start, end;
  const struct source_function *function; /* Null for a gap. */
  uint32_t name; /* Functions of one name share a profile; NO_INDEX unless one of them was hit. */
  bool is_hit;   /* Some flow touches it. */
};

struct listed_instruction {
  uint64_t elf_addr, count;
  uint32_t barriers_before; /* Earlier instructions that the code cannot simply run past. */
  uint8_t length;
  bool is_reported; /* Its function ran, so even a count of 0 says something. */
};

struct listing {
  VEC(struct listed_range) ranges;             /* Of all functions: sorted and disjoint. */
  VEC(struct listed_instruction) instructions; /* Sorted. */
  uint64_t placed, unplaced; /* Counts of samples and runs that fit the instructions, or do not. */
  uint64_t unplaced_samples; /* Plain samples that do not, without weights. */
};

/* Deinitialize the listing after a failure too. It borrows from `symbolizer`. */
MUST_USE struct error *listing_init(struct listing *listing, const struct binary_flows *flows,
                                    struct symbolizer *symbolizer);
void listing_deinit(struct listing *listing);

/* The number of the instruction that starts there, or NO_INDEX. */
uint32_t listing_instruction_at(const struct listing *listing, uint64_t elf_addr);

/* The function that is entered there, or null. */
const struct source_function *listing_entry_at(const struct listing *listing, uint64_t elf_addr);
