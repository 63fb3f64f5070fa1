#include "formats/memprof_raw/pc_table.h"

#include <string.h>

/* A second probe is a mispredicted branch, so the table is kept sparse while that is cheap. */
enum { FIRST_BITS = 9, SPARSE_UP_TO_BITS = 16 };

static void allocate(struct pc_table *table, unsigned bits) {
  size_t size = (size_t)1 << bits;
  table->slots =
      memset(memory_array(size, sizeof *table->slots), 0xff, size * sizeof *table->slots);
  table->mask = size - 1;
  table->shift = 64 - bits;
}

void pc_table_init(struct pc_table *table) {
  table->count = 0;
  allocate(table, FIRST_BITS);
}

void pc_table_deinit(struct pc_table *table) {
  free(table->slots);
  table->slots = NULL;
}

void pc_table_add(struct pc_table *table, uint64_t pc, uint32_t value) {
  unsigned bits = 64 - table->shift;
  if (++table->count > table->mask / (bits < SPARSE_UP_TO_BITS ? 4 : 2)) {
    struct pc_table old = *table;
    allocate(table, bits + 1);
    for (size_t i = 0; i <= old.mask; i++)
      if (old.slots[i].value != NO_INDEX)
        *pc_table_slot(table, old.slots[i].pc) = old.slots[i];
    pc_table_deinit(&old);
  }
  *pc_table_slot(table, pc) = (struct pc_slot){pc, value};
}
