/* Writing LLVM's on-disk hash table, with 64-bit keys that are their own hashes.
 *
 *   payload     each bucket that has items: a u16 count, then for each item u64 hash, u64 key
 *               length (not in a table of stacks), u64 data length, u64 key and the data
 *   directory   aligned to 8: u64 bucket count, u64 item count, and each bucket's offset or 0 */
#pragma once

#include "formats/base/memory.h"
#include "formats/base/output.h"

struct table_item {
  uint64_t key, data_size;
  size_t number;   /* The caller's. */
  uint64_t bucket; /* Set by planning. */
};

struct table_writer {
  VEC(struct table_item)
  items; /* Added by ascending key; planning puts them in the file's order. */
  bool omits_key_length;
  uint64_t bucket_count;
  uint64_t payload, directory, end; /* Offsets in the file. */
};

MUST_USE struct error *table_writer_plan(struct table_writer *table, uint64_t offset);

/* Writes what precedes the data of items.items[index]. */
void table_writer_begin_item(const struct table_writer *table, size_t index, struct output *out);

/* Follows the last item. */
void table_writer_finish(const struct table_writer *table, struct output *out);
