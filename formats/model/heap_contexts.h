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

struct heap_context {
  uint64_t start; /* Of its stack, in `locations`. */
  uint32_t depth;
  uint32_t entries; /* How many entries of the inputs were merged into it; saturates. */
};

struct heap_contexts {
  VEC(struct heap_context) list;
  VEC(uint32_t) locations;
  heap_schema schema;
  uint8_t fields[HEAP_FIELD_COUNT]; /* Those in `schema`, in order. */
  unsigned field_count;
  VEC(uint64_t) values;  /* field_count for each context: their low 64 bits. */
  VEC(uint64_t) carries; /* Their high 64 bits; empty until some sum overflows. */
  bool keeps_histograms;
  VEC(struct heap_histogram) histograms; /* One for each context, if they are kept. */
};

/* The fields that clang reads are always kept. */
void heap_contexts_init(struct heap_contexts *contexts, heap_schema schema, bool keep_histograms);
void heap_contexts_init_copy(struct heap_contexts *contexts, const struct heap_contexts *from);
void heap_contexts_deinit(struct heap_contexts *contexts);

/* Fields outside `known` were not recorded, and do not pull a minimum down to zero. */
void heap_contexts_add(struct heap_contexts *contexts, struct stack stack,
                       const struct heap_block *block, heap_schema known);

/* Moves every context of `from` into `contexts`, leaving it empty. Both keep the same fields. */
void heap_contexts_absorb(struct heap_contexts *contexts, struct heap_contexts *from);

/* Multiplies every sum, as if each context had been added `weight` times. */
void heap_contexts_weigh(struct heap_contexts *contexts, uint32_t weight);

/* Sorts the contexts by location numbers from the root, and merges those with equal stacks. If
 * `moved_to` is not null it receives the new index of each old context. */
void heap_contexts_merge(struct heap_contexts *contexts, unsigned threads, uint32_t *moved_to);

static inline struct stack heap_context_stack(const struct heap_contexts *contexts, size_t index) {
  const struct heap_context *context = &contexts->list.items[index];
  return (struct stack){contexts->locations.items + context->start, context->depth};
}

/* The measured value, or UINT64_MAX if it is greater; 0 for a field that is not kept. */
uint64_t heap_context_value(const struct heap_contexts *contexts, size_t index,
                            enum heap_field field);

/* The block as a file stores it. If a sum does not fit its field, all sums are scaled together,
 * which keeps the averages that clang classifies by. Returns whether they were. */
bool heap_context_block(const struct heap_contexts *contexts, size_t index,
                        struct heap_block *block);
