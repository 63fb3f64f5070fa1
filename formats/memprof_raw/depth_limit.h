/* Counting the stacks of a dump that the runtime cut at malloc_context_size.
 *
 * A dump does not record that limit. A whole stack ends in the C library, at a PC where others end
 * too. So the deepest stacks were cut if one of them ends inside the program, or if they have the
 * default limit's depth; except for those that end where a shorter one does. But stacks that end in
 * the program right at the allocator's caller show code without frame pointers. */
#pragma once

#include "formats/memprof_raw/pc_table.h"
#include "formats/memprof_raw/read.h"

/* The stacks that end in one PC. */
struct stack_root {
  uint64_t pc, count;
  uint32_t least_depth;
};

struct depth_limit {
  struct pc_table root_numbers;
  VEC(struct stack_root) roots;
  uint32_t greatest_depth;
};

void depth_limit_init(struct depth_limit *limit);
void depth_limit_deinit(struct depth_limit *limit);

/* Sets what the dump says of cut stacks and frame pointers. */
void depth_limit_judge(const struct depth_limit *limit, struct raw_dump *dump);

static inline void depth_limit_note(struct depth_limit *limit, uint64_t root_pc, uint32_t depth) {
  uint32_t number = pc_table_find(&limit->root_numbers, root_pc);
  if (UNLIKELY(number == NO_INDEX)) {
    number = (uint32_t)limit->roots.count;
    pc_table_add(&limit->root_numbers, root_pc, number);
    vec_push(&limit->roots, (struct stack_root){.pc = root_pc, .least_depth = depth});
  }
  struct stack_root *root = &limit->roots.items[number];
  root->count++;
  root->least_depth = MIN(root->least_depth, depth);
  limit->greatest_depth = MAX(limit->greatest_depth, depth);
}
