#include "formats/memprof_raw/depth_limit.h"

enum { DEFAULT_DEPTH_LIMIT = 30, CALLER_ONLY_DEPTH = 2 };

void depth_limit_init(struct depth_limit *limit) {
  *limit = (struct depth_limit){0};
  pc_table_init(&limit->root_numbers);
}

void depth_limit_deinit(struct depth_limit *limit) {
  pc_table_deinit(&limit->root_numbers);
  vec_deinit(&limit->roots);
}

static bool is_in_program(const struct raw_dump *dump, uint64_t pc) {
  return dump->segment_count && pc >= dump->segments->start && pc < dump->segments->end;
}

static uint64_t count_cut(const struct depth_limit *limit, const struct raw_dump *dump) {
  bool at_limit = limit->greatest_depth == DEFAULT_DEPTH_LIMIT;
  uint64_t count = 0;
  for (size_t i = 0; i < limit->roots.count; i++) {
    struct stack_root root = limit->roots.items[i];
    if (root.least_depth != limit->greatest_depth)
      continue;
    count += root.count;
    at_limit |= is_in_program(dump, root.pc);
  }
  return at_limit ? count : 0;
}

static bool lacks_frame_pointers(const struct depth_limit *limit, const struct raw_dump *dump) {
  uint64_t count = 0;
  for (size_t i = 0; i < limit->roots.count; i++) {
    struct stack_root root = limit->roots.items[i];
    if (root.least_depth == CALLER_ONLY_DEPTH && is_in_program(dump, root.pc))
      count += root.count;
  }
  return limit->greatest_depth <= CALLER_ONLY_DEPTH + 1 ? count > 0 : count > dump->stack_count / 2;
}

void depth_limit_judge(const struct depth_limit *limit, struct raw_dump *dump) {
  dump->lacks_frame_pointers = lacks_frame_pointers(limit, dump);
  dump->cut_stack_count = dump->lacks_frame_pointers ? 0 : count_cut(limit, dump);
}
