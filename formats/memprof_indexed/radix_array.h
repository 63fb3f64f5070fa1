/* Every stack of a reduced profile, those of its call sites too, sharing their root ends.
 *
 * The array is 32-bit cells. A stack is its number of frames, then frame numbers from the leaf on;
 * a negative cell -k says that the rest starts k cells further on. Stacks stand in sorted order,
 * and each jumps to the part that it shares with the next. Planning finds every position first, so
 * that pieces of the array can be written in parallel and the whole is never in memory. */
#pragma once

#include "formats/memprof_indexed/frame_table.h"
#include "formats/model/heap_profile.h"

struct radix_stack {
  uint32_t source; /* A context's index or, above those, the number of contexts plus a location. */
  uint32_t frame_count;
  uint32_t shared;   /* Frames in common with the next stack. */
  uint32_t position; /* Of its first cell. An equal stack has the same. */
  uint32_t target;   /* Where the first shared frame is. */
};

struct radix_array {
  const struct heap_profile *profile;
  const struct frame_table *frames;
  VEC(struct radix_stack) stacks;
  uint32_t *positions;        /* By source. */
  uint32_t *location_numbers; /* 0, 1, 2 ...: the one-location stacks of call sites. */
  uint64_t cell_count;
};

void radix_array_plan(struct radix_array *array, const struct heap_profile *profile,
                      const struct frame_table *frames, unsigned threads);
/* A plan that fails this must not be written. */
MUST_USE struct error *radix_array_check_size(const struct radix_array *array);
void radix_array_deinit(struct radix_array *array);
void radix_array_write(const struct radix_array *array, unsigned threads, struct output *out);

static inline uint32_t radix_source_of_call_site(const struct radix_array *array,
                                                 const struct heap_call_site *site) {
  return (uint32_t)array->profile->contexts.list.count + site->location;
}

static inline struct stack radix_locations(const struct radix_array *array, uint32_t source) {
  const struct heap_contexts *contexts = &array->profile->contexts;
  if (source < contexts->list.count)
    return heap_context_stack(contexts, source);
  return (struct stack){&array->location_numbers[source - contexts->list.count], 1};
}

/* Whether stacks.items[index] takes no cells because the next one is equal. */
static inline bool radix_is_repeat(const struct radix_array *array, size_t index) {
  const struct radix_stack *stack = &array->stacks.items[index];
  return index + 1 < array->stacks.count && stack->shared == stack->frame_count &&
         stack->shared == stack[1].frame_count;
}
