#include "converter/samples/step_table.h"

#include "formats/base/memory.h"

static inline size_t first_slot(const struct step_table *table, struct step step) {
  const uint64_t odd = 0x9e3779b97f4a7c15;
  uint64_t hash = ((((step.from * odd) + step.to) * odd) + step.next) * odd;
  return (hash >> 32) & (table->slot_count - 1);
}

/* Linear probing, in a table that is at most half full. */
static inline struct step_slot *slot_of(const struct step_table *table, struct step step) {
  for (size_t i = first_slot(table, step);; i++) {
    struct step_slot *slot = &table->slots[i & (table->slot_count - 1)];
    if ((slot->step.from == step.from && slot->step.to == step.to &&
         slot->step.next == step.next) ||
        !slot->count)
      return slot;
  }
}

static void grow(struct step_table *table) {
  enum { FIRST_SLOT_COUNT = 512 };
  struct step_table old = *table;
  table->slot_count = MAX(old.slot_count * 2, (size_t)FIRST_SLOT_COUNT);
  table->slots = memory_zeroed(table->slot_count, sizeof *table->slots);
  for (size_t i = 0; i < old.slot_count; i++) {
    if (old.slots[i].count)
      *slot_of(table, old.slots[i].step) = old.slots[i];
  }
  free(old.slots);
}

void step_table_count(struct step_table *table, const struct step *steps, size_t count) {
  while (UNLIKELY((table->used + count) * 2 > table->slot_count))
    grow(table);
  for (size_t i = 0; i < count; i++)
    __builtin_prefetch(&table->slots[first_slot(table, steps[i])]);
  for (size_t i = 0; i < count; i++) {
    struct step_slot *slot = slot_of(table, steps[i]);
    if (UNLIKELY(!slot->count++)) {
      slot->step = steps[i];
      table->used++;
    }
  }
}

void step_table_deinit(struct step_table *table) {
  free(table->slots);
  *table = (struct step_table){0};
}
