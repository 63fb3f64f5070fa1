/* A map from PCs to numbers, for the reader's innermost loop: a dump has millions of PCs, but only
 * thousands of distinct ones. */
#pragma once

#include "formats/base/memory.h"

struct pc_slot {
  uint64_t pc;
  uint32_t value; /* NO_INDEX in a free slot. */
};

struct pc_table {
  struct pc_slot *slots;
  size_t count, mask;
  unsigned shift;
};

void pc_table_init(struct pc_table *table);
void pc_table_deinit(struct pc_table *table);

/* `pc` is not in the table, and `value` is not NO_INDEX. */
void pc_table_add(struct pc_table *table, uint64_t pc, uint32_t value);

/* The slot that holds `pc`, or the free one where it belongs. */
static inline struct pc_slot *pc_table_slot(const struct pc_table *table, uint64_t pc) {
  size_t i = (pc * UINT64_C(0x9e3779b97f4a7c15)) >> table->shift;
  while (UNLIKELY(table->slots[i].pc != pc) && table->slots[i].value != NO_INDEX)
    i = (i + 1) & table->mask;
  return &table->slots[i];
}

/* NO_INDEX if `pc` was never added. */
static inline uint32_t pc_table_find(const struct pc_table *table, uint64_t pc) {
  return pc_table_slot(table, pc)->value;
}
