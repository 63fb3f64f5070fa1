/* A call tree that is small enough for a browser.
 *
 * The lightest nodes are folded away until the rest fit a budget. The rows that ran through them
 * end instead in one node without a name under their last kept ancestor, so no weight is lost. */
#pragma once

#include "formats/model/stack_names.h"

enum { FLAME_MAX_DEPTH = 1000 };

struct flame_node {
  uint32_t parent; /* Comes before its children. NO_INDEX for node 0, the root. */
  uint32_t name;   /* NO_INDEX for the root, and for what was folded away. */
};

struct flame {
  VEC(struct flame_node) nodes;
  uint32_t *row_nodes;   /* Where each row ends. */
  uint64_t least_weight; /* Lighter nodes were folded away, as were all below FLAME_MAX_DEPTH. */
};

/* Keeps at most `budget` named nodes, weighed by the profile's default measure. */
void flame_init(struct flame *flame, const struct stack_profile *profile,
                const struct stack_names *names, size_t budget, unsigned threads);
void flame_deinit(struct flame *flame);
