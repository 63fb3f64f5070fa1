#include "formats/model/heap_contexts.h"

#include "formats/model/stack_sort.h"

#include <string.h>

/* In bytes. Tidying a list that is smaller than this would save nothing worth its time. */
enum { TIDY_MIN_SIZE = 8 << 20, TIDY_GROWTH = 2 };
enum { PREFETCH_DISTANCE = 16 };

void heap_contexts_init(struct heap_contexts *contexts, heap_schema schema, bool keep_histograms) {
  *contexts = (struct heap_contexts){.schema = schema | HEAP_SCHEMA_CLANG,
                                     .keeps_histograms = keep_histograms};
  for (unsigned field = 0; field < HEAP_FIELD_COUNT; field++) {
    if (contexts->schema & HEAP_FIELD_BIT(field)) {
      contexts->slots[field] = (uint8_t)contexts->field_count;
      contexts->fields[contexts->field_count++] = (uint8_t)field;
    }
  }
}

void heap_contexts_deinit(struct heap_contexts *contexts) {
  for (size_t i = 0; i < contexts->histograms.count; i++)
    free(contexts->histograms.items[i].cells);
  vec_deinit(&contexts->histograms);
  vec_deinit(&contexts->list);
  vec_deinit(&contexts->locations);
  vec_deinit(&contexts->values);
  vec_deinit(&contexts->carries);
  contexts->merged_size = 0;
}

void heap_contexts_reserve(struct heap_contexts *contexts, size_t count, size_t location_count) {
  vec_reserve(&contexts->list, count);
  vec_reserve(&contexts->values, count * contexts->field_count);
  vec_reserve(&contexts->locations, location_count);
}

static void set_wide_value(struct heap_contexts *contexts, size_t position, uint128 value) {
  contexts->values.items[position] = (uint64_t)value;
  uint64_t high = (uint64_t)(value >> 64);
  while (high && contexts->carries.count <= position)
    vec_push(&contexts->carries, 0);
  if (position < contexts->carries.count)
    contexts->carries.items[position] = high;
}

void heap_context_set_value(struct heap_contexts *contexts, size_t index, enum heap_field field,
                            uint64_t value) {
  set_wide_value(contexts, (index * contexts->field_count) + contexts->slots[field], value);
}

void heap_histogram_add(struct heap_histogram *sum, struct heap_histogram addend) {
  if (addend.count > sum->count) {
    sum->cells = memory_resize(sum->cells, addend.count, sizeof *sum->cells);
    memset(sum->cells + sum->count, 0, (addend.count - sum->count) * sizeof *sum->cells);
    sum->count = addend.count;
  }
  for (uint32_t i = 0; i < addend.count; i++)
    sum->cells[i] = add_saturating(sum->cells[i], addend.cells[i]);
}

/* Adds a copy of a context of `from`, with the place of its stack as it is there. */
static inline void append_context(struct heap_contexts *contexts, const struct heap_contexts *from,
                                  size_t index) {
  size_t fields = contexts->field_count;
  size_t last = contexts->list.count;
  uint64_t *values = heap_contexts_extend(contexts);
  contexts->list.items[last] = from->list.items[index];
  for (size_t slot = 0; slot < fields; slot++)
    values[slot] = from->values.items[(index * fields) + slot];
  for (size_t slot = 0; UNLIKELY(from->carries.count) && slot < fields; slot++)
    set_wide_value(contexts, (last * fields) + slot,
                   heap_wide_value(from, (index * fields) + slot));
  if (contexts->keeps_histograms)
    heap_histogram_add(&contexts->histograms.items[last], from->histograms.items[index]);
}

/* Merges a context of `from` into the last one of `contexts`. */
static void fold_context(struct heap_contexts *contexts, const struct heap_contexts *from,
                         size_t index) {
  size_t fields = contexts->field_count;
  size_t last = contexts->list.count - 1;
  uint32_t *entries = &contexts->list.items[last].entries;
  *entries = (uint32_t)MIN((uint64_t)*entries + from->list.items[index].entries, UINT32_MAX);
  for (size_t slot = 0; slot < fields; slot++) {
    uint128 a = heap_wide_value(contexts, (last * fields) + slot);
    uint128 b = heap_wide_value(from, (index * fields) + slot);
    enum heap_merge_rule rule = heap_fields[contexts->fields[slot]].rule;
    uint128 extreme = rule == HEAP_MERGE_MIN ? MIN(a, b) : MAX(a, b);
    set_wide_value(contexts, (last * fields) + slot, rule == HEAP_MERGE_SUM ? a + b : extreme);
  }
  if (contexts->keeps_histograms)
    heap_histogram_add(&contexts->histograms.items[last], from->histograms.items[index]);
}

static void set_stack(struct heap_contexts *contexts, size_t index, struct stack stack) {
  uint32_t *locations = heap_context_new_stack(contexts, index, stack.depth);
  if (stack.depth)
    memcpy(locations, stack.locations, stack.depth * sizeof *locations);
}

static void append_all(struct heap_contexts *contexts, const struct heap_contexts *from) {
  heap_contexts_reserve(contexts, from->list.count, from->locations.count);
  for (size_t i = 0; i < from->list.count; i++) {
    append_context(contexts, from, i);
    set_stack(contexts, contexts->list.count - 1, heap_context_stack(from, i));
  }
}

void heap_contexts_init_copy(struct heap_contexts *contexts, const struct heap_contexts *from) {
  heap_contexts_init(contexts, from->schema, from->keeps_histograms);
  append_all(contexts, from);
}

void heap_contexts_add(struct heap_contexts *contexts, struct stack stack,
                       const struct heap_block *block, heap_schema known) {
  uint64_t *values = heap_contexts_extend(contexts);
  for (unsigned slot = 0; slot < contexts->field_count; slot++) {
    enum heap_field field = contexts->fields[slot];
    values[slot] = known & HEAP_FIELD_BIT(field) ? block->values[field] : heap_unknown_value(field);
  }
  set_stack(contexts, contexts->list.count - 1, stack);
}

void heap_contexts_absorb(struct heap_contexts *contexts, struct heap_contexts *from) {
  if (contexts->list.count) {
    append_all(contexts, from);
  } else {
    struct heap_contexts empty = *contexts;
    *contexts = *from;
    *from = empty;
  }
  heap_contexts_deinit(from);
}

void heap_contexts_weigh(struct heap_contexts *contexts, uint32_t weight) {
  if (weight == 1)
    return;
  for (size_t position = 0; position < contexts->values.count; position++) {
    if (heap_fields[contexts->fields[position % contexts->field_count]].rule == HEAP_MERGE_SUM)
      set_wide_value(contexts, position, heap_wide_value(contexts, position) * weight);
  }
  for (size_t i = 0; i < contexts->histograms.count; i++) {
    struct heap_histogram histogram = contexts->histograms.items[i];
    for (uint32_t k = 0; k < histogram.count; k++)
      histogram.cells[k] = multiply_saturating(histogram.cells[k], weight);
  }
}

static size_t size_in_bytes(const struct heap_contexts *contexts) {
  return (contexts->list.count * sizeof *contexts->list.items) +
         (contexts->values.count * sizeof *contexts->values.items) +
         (contexts->locations.count * sizeof *contexts->locations.items);
}

/* The stacks of `merged` still lie among the locations of `old`. It takes those over, or copies its
 * stacks out if most of them are no longer used. */
static void move_stacks(struct heap_contexts *merged, struct heap_contexts *old, size_t used) {
  if (used > old->locations.count / 3 * 2) {
    vec_deinit(&merged->locations);
    memcpy(&merged->locations, &old->locations, sizeof old->locations);
    old->locations.items = NULL;
    return;
  }
  vec_reserve(&merged->locations, used);
  for (size_t i = 0; i < merged->list.count; i++) {
    struct heap_context context = merged->list.items[i];
    set_stack(merged, i, (struct stack){old->locations.items + context.start, context.depth});
  }
}

void heap_contexts_merge(struct heap_contexts *contexts, const struct code_table *code,
                         unsigned threads, uint32_t *moved_to) {
  size_t count = contexts->list.count;
  struct sorted_stack *order = stack_sort(contexts, code->locations.count, threads);
  struct heap_contexts merged;
  heap_contexts_init(&merged, contexts->schema, contexts->keeps_histograms);
  heap_contexts_reserve(&merged, count, 0);

  size_t used = 0;
  bool starts_run = true;
  for (size_t i = 0; i < count; i++) {
    size_t ahead = order[MIN(i + PREFETCH_DISTANCE, count - 1)].index;
    __builtin_prefetch(&contexts->list.items[ahead]);
    __builtin_prefetch(&contexts->values.items[ahead * contexts->field_count]);
    size_t index = order[i].index;
    bool removed = contexts->list.items[index].entries == 0;
    starts_run |= !order[i].repeats;
    if (!removed && starts_run) {
      append_context(&merged, contexts, index);
      used += contexts->list.items[index].depth;
      starts_run = false;
    } else if (!removed) {
      fold_context(&merged, contexts, index);
    }
    if (moved_to)
      moved_to[index] = removed ? NO_INDEX : (uint32_t)(merged.list.count - 1);
  }
  free(order);
  move_stacks(&merged, contexts, used);
  heap_contexts_deinit(contexts);
  *contexts = merged;
  contexts->merged_size = size_in_bytes(contexts);
}

void heap_contexts_tidy(struct heap_contexts *contexts, const struct code_table *code,
                        unsigned threads) {
  if (size_in_bytes(contexts) > MAX(contexts->merged_size * TIDY_GROWTH, (size_t)TIDY_MIN_SIZE))
    heap_contexts_merge(contexts, code, threads, NULL);
}

static uint64_t largest_stored(enum heap_field field) {
  return UINT64_MAX >> (64 - (8 * heap_fields[field].width));
}

/* The greatest number of allocations at which every sum, scaled with it, fits its field. */
static uint64_t fitting_count(const struct heap_contexts *contexts, size_t first, uint128 count) {
  uint128 fitting = MIN(count, UINT32_MAX);
  for (unsigned slot = 0; count && slot < contexts->field_count; slot++) {
    enum heap_field field = contexts->fields[slot];
    uint128 sum = heap_wide_value(contexts, first + slot);
    if (heap_fields[field].rule == HEAP_MERGE_SUM && sum > largest_stored(field))
      fitting = MIN(fitting, MAX(largest_stored(field) / howmany(sum, count), 1));
  }
  return (uint64_t)fitting;
}

static bool overflows(const struct heap_contexts *contexts, size_t index) {
  for (unsigned slot = 0; slot < contexts->field_count; slot++) {
    enum heap_field field = contexts->fields[slot];
    if (heap_wide_value(contexts, (index * contexts->field_count) + slot) > largest_stored(field) &&
        heap_fields[field].rule == HEAP_MERGE_SUM)
      return true;
  }
  return false;
}

size_t heap_contexts_count_scaled(const struct heap_contexts *contexts) {
  size_t count = 0;
  for (size_t i = 0; i < contexts->list.count; i++)
    count += overflows(contexts, i);
  return count;
}

bool heap_context_stored(const struct heap_contexts *contexts, size_t index, uint64_t *values) {
  size_t first = index * contexts->field_count;
  for (unsigned slot = 0; slot < contexts->field_count; slot++) {
    enum heap_field field = contexts->fields[slot];
    values[slot] = MIN(heap_context_value(contexts, index, field), largest_stored(field));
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
      values[slot] = (uint64_t)MIN(scaled, largest_stored(field));
  }
  return true;
}

bool heap_context_block(const struct heap_contexts *contexts, size_t index,
                        struct heap_block *block) {
  uint64_t values[HEAP_FIELD_COUNT];
  bool scaled = heap_context_stored(contexts, index, values);
  *block = (struct heap_block){{0}};
  for (unsigned slot = 0; slot < contexts->field_count; slot++)
    block->values[contexts->fields[slot]] = values[slot];
  return scaled;
}
