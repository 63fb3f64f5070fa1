/* Fitting the sums of a context into the fields of a file. */
#include "formats/model/heap_contexts.h"

/* The greatest number of allocations at which every sum, scaled with it, fits its field. */
static uint64_t fitting_count(const struct heap_contexts *contexts, size_t first, uint128 count) {
  uint128 fitting = MIN(count, UINT32_MAX);
  for (unsigned slot = 0; count && slot < contexts->field_count; slot++) {
    enum heap_field field = contexts->fields[slot];
    uint128 sum = heap_wide_value(contexts, first + slot);
    if (heap_fields[field].rule == HEAP_MERGE_SUM && sum > heap_field_limit(field))
      fitting = MIN(fitting, MAX(heap_field_limit(field) / howmany(sum, count), 1));
  }
  return (uint64_t)fitting;
}

static bool overflows(const struct heap_contexts *contexts, size_t index) {
  for (unsigned slot = 0; slot < contexts->field_count; slot++) {
    enum heap_field field = contexts->fields[slot];
    if (heap_wide_value(contexts, (index * contexts->field_count) + slot) >
            heap_field_limit(field) &&
        heap_fields[field].rule == HEAP_MERGE_SUM)
      return true;
  }
  return false;
}

size_t heap_contexts_count_scaled(const struct heap_contexts *contexts) {
  size_t count = 0;
  for (size_t i = 0; i < contexts->list.count; i++)
    count += !heap_context_is_plain(contexts, i) && overflows(contexts, i);
  return count;
}

bool heap_context_fit(const struct heap_contexts *contexts, size_t index, uint64_t *values) {
  size_t first = index * contexts->field_count;
  for (unsigned slot = 0; slot < contexts->field_count; slot++) {
    enum heap_field field = contexts->fields[slot];
    values[slot] = MIN(heap_context_value(contexts, index, field), heap_field_limit(field));
  }
  if (!overflows(contexts, index))
    return false;

  uint128 count = heap_wide_value(contexts, first + contexts->slots[HEAP_ALLOC_COUNT]);
  uint64_t fitting = fitting_count(contexts, first, count);
  for (unsigned slot = 0; count && slot < contexts->field_count; slot++) {
    enum heap_field field = contexts->fields[slot];
    uint128 sum = heap_wide_value(contexts, first + slot);
    uint128 scaled = (sum / count * fitting) + (sum % count * fitting / count);
    if (heap_fields[field].rule == HEAP_MERGE_SUM)
      values[slot] = (uint64_t)MIN(scaled, heap_field_limit(field));
  }
  return true;
}

bool heap_context_block(const struct heap_contexts *contexts, size_t index,
                        struct heap_block *block) {
  uint64_t scratch[HEAP_FIELD_COUNT];
  bool is_plain = heap_context_is_plain(contexts, index);
  bool scaled = !is_plain && heap_context_fit(contexts, index, scratch);
  const uint64_t *values = is_plain ? heap_context_values(contexts, index) : scratch;
  *block = (struct heap_block){{0}};
  for (unsigned slot = 0; slot < contexts->field_count; slot++)
    block->values[contexts->fields[slot]] = values[slot];
  return scaled;
}
