/* Which block of a dump each of its stacks belongs to.
 *
 * Every runtime lists blocks and stacks in one order, so this costs a comparison. The format does
 * not promise that, nor that only one block names a stack. */
#pragma once

#include "formats/memprof_raw/blocks.h"

struct stack_owners {
  const stack_id_list *ids; /* Of the blocks. */
  size_t in_order;          /* So many blocks at the start got their stacks in order. */
  /* These are empty for as long as all did. */
  struct interner numbers;    /* Of the distinct ids. */
  VEC(uint32_t) first_blocks; /* By number. */
  VEC(bool) claimed;          /* By number. */
};

uint32_t stack_owners_search(struct stack_owners *owners, uint64_t id);

/* The index of the block that gets the next stack, which has this id; or NO_INDEX for none. */
static inline uint32_t stack_owners_claim(struct stack_owners *owners, uint64_t id) {
  if (UNLIKELY(owners->claimed.count || owners->in_order == owners->ids->count ||
               owners->ids->items[owners->in_order] != id))
    return stack_owners_search(owners, id);
  return (uint32_t)owners->in_order++;
}

/* After the last stack: gives each block that repeats an id a copy of that stack, and fails the
 * section if one is missing. The blocks are the last of `contexts`. */
void stack_owners_finish(struct stack_owners *owners, struct raw_section *section,
                         struct heap_contexts *contexts);

void stack_owners_deinit(struct stack_owners *owners);
