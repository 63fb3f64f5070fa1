#include "formats/memprof_raw/stacks.h"

#include "formats/memprof_raw/pc_table.h"

#include <inttypes.h>

enum { DEFAULT_DEPTH_LIMIT = 30 };

/* How many times the stacks of the file those copied for blocks that repeat an id may be. */
enum { MAX_COPY_FACTOR = 64 };

/* The stacks that end in one PC. */
struct root {
  uint64_t pc, count;
  uint32_t least_depth;
};

struct stack_reader {
  struct raw_section *section;
  const struct raw_visitor *visitor;
  struct heap_contexts *contexts;
  struct pc_table locations, root_numbers;
  VEC(struct root) roots;
  uint32_t greatest_depth;
};

static void note_root(struct stack_reader *reader, uint64_t pc, uint32_t depth) {
  uint32_t number = pc_table_find(&reader->root_numbers, pc);
  if (number == NO_INDEX) {
    number = (uint32_t)reader->roots.count;
    pc_table_add(&reader->root_numbers, pc, number);
    vec_push(&reader->roots, (struct root){.pc = pc, .least_depth = depth});
  }
  struct root *root = &reader->roots.items[number];
  root->count++;
  root->least_depth = MIN(root->least_depth, depth);
  reader->greatest_depth = MAX(reader->greatest_depth, depth);
}

/* A dump does not record malloc_context_size. A whole stack ends in the C library, at a PC where
 * others end too; so the deepest stacks were cut if one of them ends inside the program, or if they
 * have the default limit's depth, except for those that end where a shorter one does. */
static uint64_t count_cut_stacks(const struct stack_reader *reader, const struct raw_dump *dump) {
  bool at_limit = reader->greatest_depth == DEFAULT_DEPTH_LIMIT;
  uint64_t count = 0;
  for (size_t i = 0; i < reader->roots.count; i++) {
    struct root root = reader->roots.items[i];
    if (root.least_depth != reader->greatest_depth)
      continue;
    count += root.count;
    at_limit |=
        dump->segment_count && root.pc >= dump->segments->start && root.pc < dump->segments->end;
  }
  return at_limit ? count : 0;
}

static void store_stack(struct stack_reader *reader, size_t context, const uint8_t *pcs,
                        uint32_t depth) {
  uint32_t *locations = heap_context_new_stack(reader->contexts, context, depth);
  struct pc_table table = reader->locations; /* A copy that the compiler can keep in registers. */
  uint64_t pc = 0;
  for (uint32_t i = depth; i--; pcs += sizeof pc) {
    pc = load_le64(pcs);
    uint32_t location = pc_table_find(&table, pc);
    if (UNLIKELY(location == NO_INDEX)) {
      location = reader->visitor->locate(reader->visitor->context, pc);
      pc_table_add(&reader->locations, pc, location);
      table = reader->locations;
    }
    locations[i] = location;
  }
  if (depth)
    note_root(reader, pc, depth);
}

/* The PCs of the next entry, or null. */
static const uint8_t *next_stack(struct raw_section *section, uint64_t *id, uint32_t *depth) {
  const uint8_t *head = raw_section_take(section, RAW_STACK_ENTRY_SIZE);
  if (!head)
    return NULL;
  *id = load_le64(head);
  uint64_t count = load_le64(head + sizeof *id);
  if (count > STACK_MAX_DEPTH) {
    raw_section_fail(section,
                     error_create("stack %" PRIu64 " has %" PRIu64 " frames, and the limit is %d",
                                  *id, count, STACK_MAX_DEPTH));
    return NULL;
  }
  *depth = (uint32_t)count;
  return raw_section_take(section, count * sizeof(uint64_t));
}

/* The blocks that have no stack yet, when the stacks turn out to come in another order. */
struct waiting_blocks {
  struct interner ids;
  VEC(size_t) owners; /* For each id, the first context that names it. */
  bool *has_stack;    /* For each id. */
};

static void share_stacks(struct stack_reader *reader, const struct waiting_blocks *waiting,
                         const uint64_t *ids, size_t first_context, size_t count) {
  struct heap_contexts *contexts = reader->contexts;
  size_t limit = (contexts->locations.count + count) * MAX_COPY_FACTOR;
  for (size_t i = 0; i < count && !reader->section->error; i++) {
    uint32_t number = interner_find(&waiting->ids, &ids[i], sizeof *ids);
    size_t owner = waiting->owners.items[number];
    if (!waiting->has_stack[number]) {
      raw_section_fail(reader->section, error_create("stack %" PRIu64 " is missing", ids[i]));
    } else if (contexts->locations.count > limit) {
      raw_section_fail(reader->section,
                       error_create("too many blocks name stack %" PRIu64, ids[i]));
    } else if (owner != first_context + i) {
      uint32_t depth = contexts->list.items[owner].depth;
      uint32_t *copy = heap_context_new_stack(contexts, first_context + i, depth);
      memcpy(copy, heap_context_stack(contexts, owner).locations, depth * sizeof *copy);
    }
  }
}

/* Every runtime lists blocks and stacks in one order. The format does not promise it. */
static void read_in_any_order(struct stack_reader *reader, uint64_t count, const stack_id_list *ids,
                              size_t done) {
  size_t first_context = reader->contexts->list.count - ids->count;
  struct waiting_blocks waiting = {.has_stack = memory_zeroed(ids->count, sizeof(bool))};
  vec_reserve(&waiting.owners, ids->count);
  for (size_t i = 0; i < ids->count; i++) {
    uint32_t number = interner_add(&waiting.ids, &ids->items[i], sizeof *ids->items);
    if (number == waiting.owners.count)
      vec_push(&waiting.owners, first_context + i);
    waiting.has_stack[number] |= i < done;
  }
  for (uint64_t i = done; i < count; i++) {
    uint64_t id = 0;
    uint32_t depth = 0;
    const uint8_t *pcs = next_stack(reader->section, &id, &depth);
    if (!pcs)
      break;
    uint32_t number = interner_find(&waiting.ids, &id, sizeof id);
    if (number != NO_INDEX && !waiting.has_stack[number]) {
      waiting.has_stack[number] = true;
      store_stack(reader, waiting.owners.items[number], pcs, depth);
    }
  }
  share_stacks(reader, &waiting, ids->items + done, first_context + done, ids->count - done);
  interner_deinit(&waiting.ids);
  vec_deinit(&waiting.owners);
  free(waiting.has_stack);
}

/* Reads for as long as the stacks come in the order of their blocks, and says how many did. */
static size_t read_in_order(struct stack_reader *reader, uint64_t count, const stack_id_list *ids) {
  size_t first_context = reader->contexts->list.count - ids->count;
  size_t done = 0;
  for (; done < MIN(count, ids->count); done++) {
    const uint8_t *head = raw_section_take(reader->section, RAW_STACK_ENTRY_SIZE);
    if (!head)
      break;
    reader->section->at.pos -= RAW_STACK_ENTRY_SIZE;
    uint64_t id = load_le64(head);
    uint32_t depth = 0;
    const uint8_t *pcs = id == ids->items[done] ? next_stack(reader->section, &id, &depth) : NULL;
    if (!pcs)
      break;
    store_stack(reader, first_context + done, pcs, depth);
  }
  return done;
}

void raw_read_stacks(struct raw_section *section, uint64_t count, const stack_id_list *ids,
                     const struct raw_visitor *visitor, struct raw_dump *dump,
                     struct heap_contexts *contexts) {
  struct stack_reader reader = {.section = section, .visitor = visitor, .contexts = contexts};
  pc_table_init(&reader.locations);
  pc_table_init(&reader.root_numbers);
  size_t done = read_in_order(&reader, count, ids);
  if (done < ids->count && !section->error)
    read_in_any_order(&reader, count, ids, done);
  dump->stack_count = ids->count;
  dump->cut_stack_count = count_cut_stacks(&reader, dump);
  pc_table_deinit(&reader.locations);
  pc_table_deinit(&reader.root_numbers);
  vec_deinit(&reader.roots);
}
