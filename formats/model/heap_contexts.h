/* A list of allocation contexts: stacks, each with its MemInfoBlock.
 *
 * It keeps only the fields it was asked for, and sums them in 128 bits. Adding does not look for an
 * equal stack: heap_contexts_merge does that for the whole list. */
#pragma once

#include "formats/model/code_table.h"
#include "formats/model/heap_block.h"

/* Accesses per 8 bytes of the allocations. */
struct heap_histogram {
  uint64_t *cells;
  uint32_t count;
};

/* Adds cell by cell. `sum` grows as needed, and its owner frees its cells. */
void heap_histogram_add(struct heap_histogram *sum, struct heap_histogram addend);

struct heap_context {
  uint64_t start; /* Of its stack, in `locations`. */
  uint32_t depth;
  uint32_t entries; /* How many entries of the inputs were merged into it; saturates. */
};

struct heap_contexts {
  VEC(struct heap_context) list;
  VEC(uint32_t) locations;
  heap_schema schema;
  uint8_t fields[HEAP_FIELD_COUNT];       /* Those in `schema`, in order. */
  uint8_t slots[HEAP_FIELD_COUNT];        /* For each of those, its place in `fields`. */
  uint64_t safe_limits[HEAP_FIELD_COUNT]; /* By place: up to this, a value is stored as it is. */
  unsigned field_count;
  VEC(uint64_t) values;  /* field_count for each context: their low 64 bits. */
  VEC(uint64_t) carries; /* Their high 64 bits; it ends after the last that is not zero. */
  size_t merged_size;    /* See heap_contexts_tidy. */
  bool keeps_histograms;
  VEC(struct heap_histogram) histograms; /* One for each context, if they are kept. */
};

/* The fields that clang reads are always kept. */
void heap_contexts_init(struct heap_contexts *contexts, heap_schema schema, bool keep_histograms);
void heap_contexts_init_copy(struct heap_contexts *contexts, const struct heap_contexts *from);
void heap_contexts_deinit(struct heap_contexts *contexts);

/* Makes room for this many more contexts and locations. */
void heap_contexts_reserve(struct heap_contexts *contexts, size_t count, size_t location_count);

/* Fields outside `known` were not recorded, and do not pull a minimum down to zero. */
void heap_contexts_add(struct heap_contexts *contexts, struct stack stack,
                       const struct heap_block *block, heap_schema known);

/* Adds a context whose stack is still empty, and returns its field_count values to fill in. */
static inline uint64_t *heap_contexts_extend(struct heap_contexts *contexts) {
  vec_push(&contexts->list, (struct heap_context){.entries = 1});
  if (contexts->keeps_histograms)
    vec_push(&contexts->histograms, (struct heap_histogram){0});
  return vec_extend(&contexts->values, contexts->field_count);
}

/* What stands for a field that was not recorded: the value that changes nothing in a merge. */
static inline uint64_t heap_unknown_value(enum heap_field field) {
  return heap_fields[field].rule == HEAP_MERGE_MIN ? UINT64_MAX : 0;
}

/* Gives a context a new stack, and returns its locations to fill in, root first. */
static inline uint32_t *heap_context_new_stack(struct heap_contexts *contexts, size_t index,
                                               uint32_t depth) {
  contexts->list.items[index].start = contexts->locations.count;
  contexts->list.items[index].depth = depth;
  return vec_extend(&contexts->locations, depth);
}

/* Moves every context of `from` into `contexts`, leaving it empty. Both keep the same fields. */
void heap_contexts_absorb(struct heap_contexts *contexts, struct heap_contexts *from);

/* Multiplies every sum, as if each context had been added `weight` times. */
void heap_contexts_weigh(struct heap_contexts *contexts, uint32_t weight);

/* Sorts the contexts by location numbers from the root, merges those with equal stacks and removes
 * those that have no entries and no stack. If `moved_to` is not null it receives the new index of
 * each old context, or NO_INDEX. */
void heap_contexts_merge(struct heap_contexts *contexts, const struct code_table *code,
                         unsigned threads, uint32_t *moved_to);

/* Merges if the list has grown to several times what the last merge left. Called as inputs arrive,
 * it makes memory follow the distinct contexts, for a constant factor of time. */
void heap_contexts_tidy(struct heap_contexts *contexts, const struct code_table *code,
                        unsigned threads);

static inline struct stack heap_context_stack(const struct heap_contexts *contexts, size_t index) {
  const struct heap_context *context = &contexts->list.items[index];
  return (struct stack){contexts->locations.items + context->start, context->depth};
}

/* The whole of values.items[position]. */
static inline uint128 heap_wide_value(const struct heap_contexts *contexts, size_t position) {
  uint64_t high =
      UNLIKELY(position < contexts->carries.count) ? contexts->carries.items[position] : 0;
  return (uint128)high << 64 | contexts->values.items[position];
}

/* The measured value, or UINT64_MAX if it is greater; 0 for a field that is not kept. */
static inline uint64_t heap_context_value(const struct heap_contexts *contexts, size_t index,
                                          enum heap_field field) {
  if (!(contexts->schema & HEAP_FIELD_BIT(field)))
    return 0;
  uint128 value =
      heap_wide_value(contexts, (index * contexts->field_count) + contexts->slots[field]);
  if (UNLIKELY(value >= UINT64_MAX))
    return heap_unknown_value(field) == UINT64_MAX ? 0 : UINT64_MAX;
  return (uint64_t)value;
}

/* `field` is one that is kept. */
void heap_context_set_value(struct heap_contexts *contexts, size_t index, enum heap_field field,
                            uint64_t value);

/* How many contexts have a sum that does not fit its field. */
size_t heap_contexts_count_scaled(const struct heap_contexts *contexts);

static inline const uint64_t *heap_context_values(const struct heap_contexts *contexts,
                                                  size_t index) {
  return contexts->values.items + (index * contexts->field_count);
}

/* Whether a file stores those values as they are, which is nearly always so. */
static inline bool heap_context_is_plain(const struct heap_contexts *contexts, size_t index) {
  bool is_plain = index * contexts->field_count >= contexts->carries.count;
  for (unsigned slot = 0; slot < contexts->field_count; slot++)
    is_plain &= heap_context_values(contexts, index)[slot] <= contexts->safe_limits[slot];
  return is_plain;
}

/* The field_count values as a file stores them. If a sum does not fit its field, all sums are
 * scaled together, which keeps the averages that clang classifies by. Returns whether they were. */
bool heap_context_fit(const struct heap_contexts *contexts, size_t index, uint64_t *values);

/* The same values by field, with 0 for those that are not kept. */
bool heap_context_block(const struct heap_contexts *contexts, size_t index,
                        struct heap_block *block);
