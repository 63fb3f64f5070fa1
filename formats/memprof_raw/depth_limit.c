#include "formats/memprof_raw/depth_limit.h"

enum { DEFAULT_DEPTH_LIMIT = 30 };

void depth_limit_init(struct depth_limit *limit) {
  *limit = (struct depth_limit){0};
  pc_table_init(&limit->root_numbers);
}

void depth_limit_deinit(struct depth_limit *limit) {
  pc_table_deinit(&limit->root_numbers);
  vec_deinit(&limit->roots);
}

uint64_t depth_limit_count_cut(const struct depth_limit *limit, const struct raw_dump *dump) {
  bool at_limit = limit->greatest_depth == DEFAULT_DEPTH_LIMIT;
  uint64_t count = 0;
  for (size_t i = 0; i < limit->roots.count; i++) {
    struct stack_root root = limit->roots.items[i];
    if (root.least_depth != limit->greatest_depth)
      continue;
    count += root.count;
    at_limit |=
        dump->segment_count && root.pc >= dump->segments->start && root.pc < dump->segments->end;
  }
  return at_limit ? count : 0;
}
