/* Ordering stacks by their location numbers, from the root. A stack comes before those it is the
 * root end of. This brings equal contexts together, and lets a writer share root ends. */
#pragma once

#include "formats/model/heap_contexts.h"

struct sorted_stack {
  uint64_t key;   /* The sort's own. */
  uint32_t index; /* Of the context. */
  bool repeats;   /* Its stack equals the one before it. */
};

/* One entry for each context, for the caller to free. Equal stacks come in no particular order. */
struct sorted_stack *stack_sort(const struct heap_contexts *contexts, size_t location_count,
                                unsigned threads);

/* How many locations two stacks share at the root end. */
static inline uint32_t stack_shared_depth(struct stack a, struct stack b) {
  uint32_t limit = MIN(a.depth, b.depth);
  uint32_t depth = 0;
  while (depth + 4 <= limit &&
         __builtin_memcmp(a.locations + depth, b.locations + depth, 4 * sizeof(uint32_t)) == 0)
    depth += 4;
  while (depth < limit && a.locations[depth] == b.locations[depth])
    depth++;
  return depth;
}

static inline int stack_compare(struct stack a, struct stack b) {
  uint32_t depth = stack_shared_depth(a, b);
  if (depth == MIN(a.depth, b.depth))
    return COMPARE(a.depth, b.depth);
  return COMPARE(a.locations[depth], b.locations[depth]);
}
