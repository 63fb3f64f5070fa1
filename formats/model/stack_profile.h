/* Weighted stacks: the form in which heap and CPU profiles alike reach the views. */
#pragma once

#include "formats/model/code_table.h"

enum { STACK_PROFILE_MAX_MEASURES = 8 };

/* Something counted for each stack, by pprof's names: "alloc_space" in "bytes". */
struct measure {
  const char *name, *unit;
};

/* Sorted stacks lie scattered in memory, so a loop over them asks for each a few turns early. */
static inline void stack_prefetch(struct stack stack) {
  for (uint32_t i = 0; i < MIN(stack.depth, 256U); i += 16)
    __builtin_prefetch(&stack.locations[i]);
}

struct stack_row {
  struct stack stack; /* Borrowed from the heap or sample profile. */
  const char *label;  /* A heap context's class or a sample's thread name; borrowed; may be null. */
};

struct stack_profile {
  const struct code_table *code;
  struct measure measures[STACK_PROFILE_MAX_MEASURES];
  unsigned measure_count;
  unsigned default_measure;
  const char *label_key; /* "class" or "thread". */
  bool label_is_root;    /* Folded stacks and flame graphs show the label as the root frame. */
  VEC(struct stack_row) rows;
  VEC(uint64_t) values; /* measure_count for each row. */
};

static inline uint64_t stack_profile_value(const struct stack_profile *profile, size_t row,
                                           unsigned measure) {
  return profile->values.items[(row * profile->measure_count) + measure];
}

/* The row's value in the default measure. */
static inline uint64_t stack_profile_weight(const struct stack_profile *profile, size_t row) {
  return stack_profile_value(profile, row, profile->default_measure);
}

static inline void stack_profile_deinit(struct stack_profile *profile) {
  vec_deinit(&profile->rows);
  vec_deinit(&profile->values);
}
