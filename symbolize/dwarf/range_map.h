/* Overlapping address ranges, flattened so that each address has one owner. The two rules for
 * overlaps are llvm-symbolizer's, so that ambiguous input gets its answers. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/keyed.h"

/* Not empty. */
struct owned_range {
  uint64_t start, end;
  uint32_t owner;
};

typedef VEC(struct owned_range) range_list;

struct range_map {
  const struct owned_range *pieces; /* Sorted. A piece also ends where the next starts. */
  size_t count;
};

/* For functions and what is inlined into them: each range in turn splits the piece it starts in, so
 * the innermost wins, and the later of two equal ones. */
struct range_map range_map_nested(const range_list *ranges, struct arena *arena);

/* For units: the owner of the byte before goes on while it can, and otherwise the lowest wins. */
struct range_map range_map_shared(const range_list *ranges, size_t owner_count,
                                  struct arena *arena);

/* NO_INDEX if nothing owns `addr`. */
uint32_t range_map_find(const struct range_map *map, uint64_t addr);
