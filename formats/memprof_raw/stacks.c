/* Threads take turns to fetch a batch of stacks, and then translate its PCs side by side, each
 * through a table of its own. PCs that a table lacks are located in the order of the file, so
 * locations get the same numbers at any thread count. */
#include "formats/memprof_raw/stacks.h"

#include "formats/base/parallel.h"
#include "formats/memprof_raw/depth_limit.h"
#include "formats/memprof_raw/stack_owners.h"

#include <inttypes.h>

/* Fetching is about a third of the work, so more threads would only wait. */
enum { MAX_READERS = 3, LEAST_BYTES_PER_READER = 1 << 20, BATCH_PCS = 16384 };

struct stack_reader {
  const struct raw_visitor *visitor;
  struct turns locating;

  atomic_size_t batch_count;
  struct turns fetching; /* Guards the rest. */
  struct raw_section *section;
  uint64_t stacks_left;
  struct heap_contexts *contexts;
  size_t first_context;
  struct stack_owners owners;
  struct depth_limit depth_limit;
};

struct batch {
  size_t number;
  VEC(uint64_t) pcs; /* As stored, of stacks that lie back to back in `locations`. */
  VEC(uint32_t) depths;
  uint32_t *locations;
};

struct miss {
  uint64_t pc;
  uint32_t *location;
};

typedef VEC(struct miss) miss_list;

static bool fetch_stack(struct stack_reader *reader, struct batch *batch) {
  const uint8_t *head = raw_section_take(reader->section, RAW_STACK_ENTRY_SIZE);
  if (!head)
    return false;
  uint64_t id = load_le64(head);
  uint64_t depth = load_le64(head + sizeof id);
  if (UNLIKELY(depth > STACK_MAX_DEPTH))
    raw_section_fail(reader->section,
                     error_create("stack %" PRIu64 " has %" PRIu64 " frames, and the limit is %d",
                                  id, depth, STACK_MAX_DEPTH));
  size_t size = depth * sizeof(uint64_t);
  const uint8_t *pcs = raw_section_take(reader->section, size);
  if (!pcs)
    return false;
  uint32_t block = stack_owners_claim(&reader->owners, id);
  if (block == NO_INDEX || !depth)
    return true;
  heap_context_new_stack(reader->contexts, reader->first_context + block, (uint32_t)depth);
  depth_limit_note(&reader->depth_limit, load_le64(pcs + size - sizeof(uint64_t)), (uint32_t)depth);
  memcpy(vec_extend(&batch->pcs, depth), pcs, size);
  vec_push(&batch->depths, (uint32_t)depth);
  return true;
}

static bool fetch_batch(struct stack_reader *reader, struct batch *batch) {
  batch->pcs.count = batch->depths.count = 0;
  batch->number = atomic_fetch_add(&reader->batch_count, 1);
  turns_wait(&reader->fetching, batch->number);
  size_t start = reader->contexts->locations.count;
  while (reader->stacks_left && batch->pcs.count < BATCH_PCS)
    reader->stacks_left = fetch_stack(reader, batch) ? reader->stacks_left - 1 : 0;
  if (batch->pcs.count)
    batch->locations = reader->contexts->locations.items + start;
  turns_pass(&reader->fetching);
  return batch->pcs.count != 0;
}

/* `table` is a copy, which the compiler can keep in registers. */
static void translate(const struct batch *batch, struct pc_table table, miss_list *misses) {
  const uint64_t *pcs = batch->pcs.items;
  uint32_t *stack = batch->locations;
  for (size_t i = 0; i < batch->depths.count; i++) {
    uint32_t depth = batch->depths.items[i];
    for (uint32_t *location = stack + depth; location > stack;) {
      uint64_t pc = le64toh(*pcs++);
      *--location = pc_table_find(&table, pc);
      if (UNLIKELY(*location == NO_INDEX))
        vec_push(misses, (struct miss){pc, location});
    }
    stack += depth;
  }
}

static void locate_misses(const struct raw_visitor *visitor, struct pc_table *table,
                          miss_list *misses) {
  for (size_t i = 0; i < misses->count; i++) {
    struct miss miss = misses->items[i];
    *miss.location = pc_table_find(table, miss.pc);
    if (*miss.location == NO_INDEX) {
      *miss.location = visitor->locate(visitor->context, miss.pc);
      pc_table_add(table, miss.pc, *miss.location);
    }
  }
  misses->count = 0;
}

static void read_batches(void *context, size_t index, unsigned worker) {
  (void)index, (void)worker;
  struct stack_reader *reader = context;
  struct batch batch = {0};
  miss_list misses = {0};
  struct pc_table table;
  pc_table_init(&table);
  while (fetch_batch(reader, &batch)) {
    translate(&batch, table, &misses);
    turns_wait(&reader->locating, batch.number);
    locate_misses(reader->visitor, &table, &misses);
    turns_pass(&reader->locating);
  }
  pc_table_deinit(&table);
  vec_deinit(&misses);
  vec_deinit(&batch.pcs);
  vec_deinit(&batch.depths);
}

/* Several threads can read only if the locations have room for all that may come, and so stay put.
 */
static unsigned count_readers(const struct stack_reader *reader, unsigned threads) {
  uint64_t size = reader->section->end - raw_section_offset(reader->section);
  const struct heap_contexts *contexts = reader->contexts;
  if (size < (uint64_t)2 * LEAST_BYTES_PER_READER ||
      size / sizeof(uint64_t) > contexts->locations.capacity - contexts->locations.count)
    return 1;
  return MIN(parallel_thread_count(threads), (unsigned)MAX_READERS);
}

void raw_read_stacks(struct raw_section *section, uint64_t count, const stack_id_list *ids,
                     const struct raw_visitor *visitor, unsigned threads, struct raw_dump *dump,
                     struct heap_contexts *contexts) {
  struct stack_reader reader = {.visitor = visitor,
                                .locating = TURNS_INITIALIZER,
                                .fetching = TURNS_INITIALIZER,
                                .section = section,
                                .stacks_left = count,
                                .contexts = contexts,
                                .first_context = contexts->list.count - ids->count,
                                .owners.ids = ids};
  depth_limit_init(&reader.depth_limit);
  unsigned readers = count_readers(&reader, threads);
  parallel_for(readers, readers, read_batches, &reader);
  stack_owners_finish(&reader.owners, section, contexts);
  dump->stack_count = ids->count;
  depth_limit_judge(&reader.depth_limit, dump);
  depth_limit_deinit(&reader.depth_limit);
  stack_owners_deinit(&reader.owners);
}
