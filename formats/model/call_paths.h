/* The rows of a stack profile as paths of names from the root, in sorted order.
 *
 * Neighbours in that order share their longest prefixes, so the list describes the whole call tree
 * without a node being made. Folded stacks and flame graphs are both read off it. */
#pragma once

#include "formats/model/stack_names.h"

struct call_path {
  uint32_t row;
  size_t length; /* At least 1. */
  size_t shared; /* How many names it starts with that the path before it starts with too. */
};

typedef VEC(struct call_path) call_path_list;

/* Lists every row, and may list equal paths. */
void call_paths_sort(const struct stack_profile *profile, const struct stack_names *names,
                     unsigned threads, call_path_list *paths);

/* Gives the names of one path. */
struct path_walk {
  const struct stack_names *names;
  uint32_t root; /* A name to give before the stack's, or NO_INDEX. */
  struct stack rest;
  struct named_location current;
};

/* Starts after the first `skipped` names. */
struct path_walk path_walk_start(const struct stack_profile *profile,
                                 const struct stack_names *names, uint32_t row, size_t skipped);

/* NO_INDEX at the end. */
static inline uint32_t path_walk_next(struct path_walk *walk) {
  if (walk->root != NO_INDEX) {
    uint32_t root = walk->root;
    walk->root = NO_INDEX;
    return root;
  }
  while (walk->current.count == 0) {
    if (walk->rest.depth == 0)
      return NO_INDEX;
    walk->rest.depth--;
    walk->current = walk->names->locations[*walk->rest.locations++];
  }
  return walk->current.frames[--walk->current.count].name;
}
