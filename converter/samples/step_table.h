/* How often each step of a recording's branch stacks was seen. A recording has millions of them, so
 * keys and counts share one flat table. All zeros is an empty one. */
#pragma once

#include "formats/base/compiler.h"

/* One branch between two sites, and the site up to which the code then ran. `from` and `next` may
 * be NO_INDEX. */
struct step {
  uint32_t from, to, next;
};

struct step_slot {
  struct step step;
  uint64_t count; /* 0 in a free slot. */
};

struct step_table {
  struct step_slot *slots;
  size_t slot_count, used;
};

void step_table_count(struct step_table *table, const struct step *steps, size_t count);
void step_table_deinit(struct step_table *table);
