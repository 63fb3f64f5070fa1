/* Going through the items of an on-disk hash table whose keys are 64-bit numbers. */
#pragma once

#include "formats/base/cursor.h"

struct table_walk {
  struct cursor payload; /* Fails if the table is damaged. Its positions are file offsets. */
  uint64_t items_left;
  unsigned left_in_bucket;
  bool has_key_sizes; /* All tables but section 2's of stacks do. */
};

/* `payload` is the file offset of the first bucket, and `directory` that of the list of buckets. */
struct table_walk table_walk_start(struct bytes file, uint64_t payload, uint64_t directory,
                                   bool has_key_sizes);

/* False at the end, and when the table turns out to be damaged. */
bool table_walk_next(struct table_walk *walk, uint64_t *key, struct cursor *data);
