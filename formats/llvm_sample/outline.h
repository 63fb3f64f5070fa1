/* A sample profile in the order in which LLVM writes it, which depends on its content alone. */
#pragma once

#include "formats/model/sample_profile.h"

/* Items of the profile, grouped by what they belong to. */
struct sample_groups {
  uint32_t *items;
  uint32_t *starts; /* Group i is items[starts[i]] up to items[starts[i + 1]]. */
};

struct sample_group {
  const uint32_t *items;
  size_t count;
};

struct sample_outline {
  const struct sample_profile *profile;
  VEC(struct bytes) names;       /* Those in use, sorted. */
  uint32_t *name_ranks;          /* For each name of the profile, its index in `names`. */
  struct sample_group functions; /* Top-level nodes: by total, descending, and then by name. */
  struct sample_groups callees;  /* For each node: by place, and then by name. */
  struct sample_groups lines;    /* For each node: by place. */
  struct sample_groups targets;  /* For each line: by count, descending, and then by name. */
};

void sample_outline_init(struct sample_outline *outline, const struct sample_profile *profile);
void sample_outline_deinit(struct sample_outline *outline);

static inline struct sample_group sample_group_of(const struct sample_groups *groups,
                                                  uint32_t owner) {
  uint32_t start = groups->starts[owner];
  return (struct sample_group){groups->items + start, groups->starts[owner + 1] - start};
}
