#include "formats/memprof_indexed/table_writer.h"

#include "formats/base/keyed.h"

static uint64_t bucket_of(const void *item) {
  return ((const struct table_item *)item)->bucket;
}

/* The number of items in the bucket, if it starts with this one, and otherwise 0. */
static size_t bucket_starting_at(const struct table_writer *table, size_t index) {
  const struct table_item *items = table->items.items;
  if (index && items[index - 1].bucket == items[index].bucket)
    return 0;
  size_t end = index + 1;
  while (end < table->items.count && items[end].bucket == items[index].bucket)
    end++;
  return end - index;
}

static uint64_t stored_size(const struct table_writer *table, size_t index) {
  return (bucket_starting_at(table, index) ? sizeof(uint16_t) : 0) +
         ((table->omits_key_length ? 3 : 4) * sizeof(uint64_t)) +
         table->items.items[index].data_size;
}

struct error *table_writer_plan(struct table_writer *table, uint64_t offset) {
  size_t count = table->items.count;
  table->bucket_count = 1;
  while (count > 2 && table->bucket_count <= count * 4 / 3)
    table->bucket_count *= 2;
  for (size_t i = 0; i < count; i++)
    table->items.items[i].bucket = table->items.items[i].key & (table->bucket_count - 1);
  vec_sort_by_key(&table->items, bucket_of);

  table->payload = offset;
  for (size_t i = 0; i < count; i++) {
    if (bucket_starting_at(table, i) > UINT16_MAX)
      return error_create("over %d GUIDs agree in their low bits, more than an indexed profile can "
                          "hold; use real GUIDs, which are hashes",
                          UINT16_MAX);
    offset += stored_size(table, i);
  }
  table->directory = roundup(offset, sizeof(uint64_t));
  table->end = table->directory + ((2 + table->bucket_count) * sizeof(uint64_t));
  return NULL;
}

void table_writer_begin_item(const struct table_writer *table, size_t index, struct output *out) {
  const struct table_item *item = &table->items.items[index];
  size_t bucket_size = bucket_starting_at(table, index);
  if (bucket_size)
    output_u16(out, (uint16_t)bucket_size);
  output_u64(out, item->key);
  if (!table->omits_key_length)
    output_u64(out, sizeof item->key);
  output_u64(out, item->data_size);
  output_u64(out, item->key);
}

void table_writer_finish(const struct table_writer *table, struct output *out) {
  output_align(out, sizeof(uint64_t));
  output_u64(out, table->bucket_count);
  output_u64(out, table->items.count);
  uint64_t offset = table->payload;
  size_t i = 0;
  for (uint64_t bucket = 0; bucket < table->bucket_count; bucket++) {
    uint64_t start = offset;
    for (; i < table->items.count && table->items.items[i].bucket == bucket; i++)
      offset += stored_size(table, i);
    output_u64(out, offset == start ? 0 : start);
  }
}
