/* LLVM's sample profile: counts by source line, in a tree of functions and their inlined callees.
 *
 * Counts saturate. All zeros is an empty profile, which owns its names. */
#pragma once

#include "formats/base/interner.h"

/* A place in a function. `offset` counts lines from the function's first. */
struct sample_place {
  uint32_t node; /* The function; NO_INDEX for the place of a top-level function. */
  uint32_t offset, discriminator;
};

#define SAMPLE_TOP_LEVEL ((struct sample_place){.node = NO_INDEX})

/* A function, or a callee that was inlined at `place`. A node comes after its parent. */
struct sample_node {
  struct sample_place place;
  uint32_t name;
  uint64_t total;
  uint64_t head; /* How often a top-level function was entered. */
};

struct sample_line {
  struct sample_place place;
  uint64_t count;
};

/* A function that was called from a line. */
struct sample_target {
  uint32_t line, name;
  uint64_t count;
};

struct sample_profile {
  struct interner names;
  VEC(struct sample_node) nodes;
  VEC(struct sample_line) lines;
  VEC(struct sample_target) targets;
  struct interner node_keys, line_keys, target_keys;
  bool has_flow_sensitive_discriminators;
};

/* Each gives the number of an item, which starts with counts of zero if it is new. */
uint32_t sample_profile_node(struct sample_profile *profile, struct sample_place place,
                             uint32_t name);
uint32_t sample_profile_line(struct sample_profile *profile, struct sample_place place);
uint32_t sample_profile_target(struct sample_profile *profile, uint32_t line, uint32_t name);

/* Adds all counts of `from`, and leaves that empty. */
void sample_profile_absorb(struct sample_profile *into, struct sample_profile *from);

void sample_profile_deinit(struct sample_profile *profile);
