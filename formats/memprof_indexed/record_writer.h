/* Writing the table of records, which is keyed by the functions' GUIDs.
 *
 * A record is a u64 count and the AllocSites, each a stack and a MemInfoBlock; then a u64 count and
 * the CallSites, each a stack and, in section 4, a u64 count and the callees' GUIDs. A stack is a
 * u64 count and the frames' ids in section 0, a u64 id in 2, and a u32 position in 3 and 4. */
#pragma once

#include "formats/memprof_indexed/radix_array.h"
#include "formats/memprof_indexed/table_writer.h"
#include "formats/memprof_indexed/write.h"
#include "formats/model/heap_records.h"

/* A part of the table that is rendered in one go starts at this entry of this item. */
struct record_piece {
  size_t item, context;
};

struct record_writer {
  const struct indexed_options *options;
  const struct radix_array *stacks;
  struct heap_records records;
  struct table_writer table;        /* For the caller to plan. */
  uint8_t widths[HEAP_FIELD_COUNT]; /* Of the fields of a block. */
  unsigned field_count;
  size_t block_size;
  bool is_plain; /* No context needs fitting. */
  VEC(struct record_piece) pieces;
};

void record_writer_init(struct record_writer *writer, const struct heap_profile *profile,
                        const struct indexed_options *options);
void record_writer_fill_table(struct record_writer *writer, const struct radix_array *stacks);
void record_writer_deinit(struct record_writer *writer);
void record_writer_write(struct record_writer *writer, struct output *out);
