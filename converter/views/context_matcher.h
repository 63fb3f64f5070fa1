/* Finding the contexts that two heap profiles have in common.
 *
 * They are matched as clang matches them: by the function, line offset and column of each frame,
 * whatever was inlined. So the profiles may come from different builds. */
#pragma once

#include "formats/model/heap_profile.h"

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

/* Contexts that match have one number. Numbers run from 0 to below `count`. */
struct context_matches {
  uint32_t *numbers[SIDE_COUNT]; /* For each context of each profile. */
  size_t count;
};

/* The profiles are reduced, and were read into `code`. Afterwards their stacks are in `code` again.
 * A chain that both have keeps the names and lines of the new one. */
void context_matches_init(struct context_matches *matches, struct heap_profile *old_profile,
                          struct heap_profile *new_profile, struct code_table *code,
                          unsigned threads);
void context_matches_deinit(struct context_matches *matches);
