#include "formats/model/heap_contexts.h"

#include "formats/base/parallel.h"
#include "formats/model/stack_sort.h"

#include <string.h>

/* In bytes. Tidying a list that is smaller than this would save nothing worth its time. */
enum { TIDY_MIN_SIZE = 8 << 20, TIDY_GROWTH = 2 };
enum { CONTEXTS_PER_TASK = 16384, PREFETCH_DISTANCE = 16 };

void heap_contexts_init(struct heap_contexts *contexts, heap_schema schema, bool keep_histograms) {
  *contexts = (struct heap_contexts){.schema = schema | HEAP_SCHEMA_CLANG,
                                     .keeps_histograms = keep_histograms};
  for (unsigned field = 0; field < HEAP_FIELD_COUNT; field++) {
    if (contexts->schema & HEAP_FIELD_BIT(field)) {
      contexts->slots[field] = (uint8_t)contexts->field_count;
      contexts->safe_limits[contexts->field_count] = MIN(heap_field_limit(field), UINT64_MAX - 1);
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

/* Merges context `index` of `from` into context `into`. */
static void fold_context(struct heap_contexts *contexts, size_t into,
                         const struct heap_contexts *from, size_t index) {
  size_t fields = contexts->field_count;
  uint32_t *entries = &contexts->list.items[into].entries;
  *entries = (uint32_t)MIN((uint64_t)*entries + from->list.items[index].entries, UINT32_MAX);
  for (size_t slot = 0; slot < fields; slot++) {
    uint128 a = heap_wide_value(contexts, (into * fields) + slot);
    uint128 b = heap_wide_value(from, (index * fields) + slot);
    enum heap_merge_rule rule = heap_fields[contexts->fields[slot]].rule;
    uint128 extreme = rule == HEAP_MERGE_MIN ? MIN(a, b) : MAX(a, b);
    set_wide_value(contexts, (into * fields) + slot, rule == HEAP_MERGE_SUM ? a + b : extreme);
  }
  if (contexts->keeps_histograms)
    heap_histogram_add(&contexts->histograms.items[into], from->histograms.items[index]);
}

/* Copies what every context has. Its stack stays where it is in `from`. */
static inline void copy_context(struct heap_contexts *contexts, size_t into,
                                const struct heap_contexts *from, size_t index) {
  size_t fields = contexts->field_count;
  contexts->list.items[into] = from->list.items[index];
  for (size_t slot = 0; slot < fields; slot++)
    contexts->values.items[(into * fields) + slot] = from->values.items[(index * fields) + slot];
}

/* Copies what few have. */
static void copy_extras(struct heap_contexts *contexts, size_t into,
                        const struct heap_contexts *from, size_t index) {
  size_t fields = contexts->field_count;
  for (size_t slot = 0; from->carries.count && slot < fields; slot++)
    set_wide_value(contexts, (into * fields) + slot,
                   heap_wide_value(from, (index * fields) + slot));
  if (contexts->keeps_histograms) {
    contexts->histograms.items[into] = (struct heap_histogram){0};
    heap_histogram_add(&contexts->histograms.items[into], from->histograms.items[index]);
  }
}

/* Adds `count` unset contexts, and returns the index of the first. */
static size_t extend_by(struct heap_contexts *contexts, size_t count) {
  (void)vec_extend(&contexts->list, count);
  (void)vec_extend(&contexts->values, count * contexts->field_count);
  if (contexts->keeps_histograms)
    (void)vec_extend(&contexts->histograms, count);
  return contexts->list.count - count;
}

static void set_stack(struct heap_contexts *contexts, size_t index, struct stack stack) {
  uint32_t *locations = heap_context_new_stack(contexts, index, stack.depth);
  if (stack.depth)
    memcpy(locations, stack.locations, stack.depth * sizeof *locations);
}

static void append_all(struct heap_contexts *contexts, const struct heap_contexts *from) {
  size_t first = extend_by(contexts, from->list.count);
  vec_reserve(&contexts->locations, from->locations.count);
  for (size_t i = 0; i < from->list.count; i++) {
    copy_context(contexts, first + i, from, i);
    copy_extras(contexts, first + i, from, i);
    set_stack(contexts, first + i, heap_context_stack(from, i));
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
static void move_stacks(struct heap_contexts *merged, struct heap_contexts *old) {
  size_t used = 0;
  for (size_t i = 0; i < merged->list.count; i++)
    used += merged->list.items[i].depth;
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

struct gathering {
  struct heap_contexts *merged;
  const struct heap_contexts *old;
  const struct sorted_stack *order; /* Each key is the context's new index. */
  size_t count;
};

static void gather_part(void *context, size_t task, unsigned worker) {
  (void)worker;
  const struct gathering *gathering = context;
  const struct heap_contexts *old = gathering->old;
  const struct sorted_stack *order = gathering->order;
  size_t end = MIN((task + 1) * CONTEXTS_PER_TASK, gathering->count);
  for (size_t i = task * CONTEXTS_PER_TASK; i < end; i++) {
    size_t ahead = order[MIN(i + PREFETCH_DISTANCE, end - 1)].index;
    __builtin_prefetch(&old->list.items[ahead]);
    __builtin_prefetch(&old->values.items[ahead * old->field_count]);
    __builtin_prefetch(&old->values.items[((ahead + 1) * old->field_count) - 1]);
    if (!order[i].repeats)
      copy_context(gathering->merged, order[i].key, old, order[i].index);
  }
}

/* Sets each key to a new index, and leaves out the contexts of no entries. Their stacks are empty,
 * so they are among the first. Returns how many are left. */
static size_t number_contexts(const struct heap_contexts *contexts, struct sorted_stack *order,
                              size_t *distinct, uint32_t *moved_to) {
  size_t kept = 0;
  size_t numbered = 0;
  bool is_empty = true;
  for (size_t i = 0; i < contexts->list.count; i++) {
    struct sorted_stack item = order[i];
    is_empty = is_empty && !contexts->list.items[item.index].depth;
    bool stays = !is_empty || contexts->list.items[item.index].entries;
    item.repeats &= kept != 0;
    numbered += stays && !item.repeats;
    item.key = stays ? numbered - 1 : NO_INDEX;
    if (stays)
      order[kept++] = item;
    if (moved_to)
      moved_to[item.index] = (uint32_t)item.key;
  }
  *distinct = numbered;
  return kept;
}

void heap_contexts_merge(struct heap_contexts *contexts, const struct code_table *code,
                         unsigned threads, uint32_t *moved_to) {
  struct sorted_stack *order = stack_sort(contexts, code->locations.count, threads);
  size_t distinct = 0;
  size_t count = number_contexts(contexts, order, &distinct, moved_to);
  struct heap_contexts merged;
  heap_contexts_init(&merged, contexts->schema, contexts->keeps_histograms);
  extend_by(&merged, distinct);
  struct gathering gathering = {&merged, contexts, order, count};
  parallel_for(threads, howmany(count, CONTEXTS_PER_TASK), gather_part, &gathering);
  bool has_extras = contexts->carries.count || contexts->keeps_histograms;
  for (size_t i = 0; i < count; i++) {
    if (order[i].repeats)
      fold_context(&merged, order[i].key, contexts, order[i].index);
    else if (has_extras)
      copy_extras(&merged, order[i].key, contexts, order[i].index);
  }
  free(order);
  move_stacks(&merged, contexts);
  heap_contexts_deinit(contexts);
  *contexts = merged;
  contexts->merged_size = size_in_bytes(contexts);
}

void heap_contexts_tidy(struct heap_contexts *contexts, const struct code_table *code,
                        unsigned threads) {
  if (size_in_bytes(contexts) > MAX(contexts->merged_size * TIDY_GROWTH, (size_t)TIDY_MIN_SIZE))
    heap_contexts_merge(contexts, code, threads, NULL);
}
