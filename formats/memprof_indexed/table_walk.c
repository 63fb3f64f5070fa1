#include "formats/memprof_indexed/table_walk.h"

struct table_walk table_walk_start(struct bytes file, uint64_t payload, uint64_t directory,
                                   bool has_key_sizes) {
  struct cursor c = cursor_over(file);
  cursor_seek(&c, directory);
  uint64_t bucket_count = cursor_u64(&c);
  struct table_walk walk = {.items_left = cursor_u64(&c), .has_key_sizes = has_key_sizes};
  if (cursor_has_room(&c, bucket_count, sizeof(uint64_t))) {
    walk.payload = cursor_over((struct bytes){file.data, directory});
    cursor_seek(&walk.payload, payload);
  } else {
    walk.payload = c;
  }
  return walk;
}

bool table_walk_next(struct table_walk *walk, uint64_t *key, struct cursor *data) {
  struct cursor *c = &walk->payload;
  if (!walk->items_left) {
    /* Only padding may be left. More would be items that a damaged count hides. */
    c->failed |= walk->left_in_bucket || cursor_left(c) >= sizeof(uint64_t);
    return false;
  }
  if (!walk->left_in_bucket)
    walk->left_in_bucket = cursor_u16(c);
  uint64_t hash = cursor_u64(c);
  uint64_t key_size = walk->has_key_sizes ? cursor_u64(c) : sizeof *key;
  uint64_t data_size = cursor_u64(c);
  *key = cursor_u64(c);
  c->failed |= !walk->left_in_bucket || key_size != sizeof *key || hash != *key;
  *data = cursor_split(c, data_size);
  walk->left_in_bucket--;
  walk->items_left--;
  return !c->failed;
}
