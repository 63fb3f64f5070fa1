#include "formats/memprof_raw/stack_owners.h"

#include <inttypes.h>

/* The copies may be this many times as large as the stacks and blocks that were read. */
enum { MAX_COPY_FACTOR = 64 };

static void build_index(struct stack_owners *owners) {
  if (owners->claimed.count)
    return;
  for (size_t i = 0; i < owners->ids->count; i++) {
    const uint64_t *id = &owners->ids->items[i];
    if (interner_add(&owners->numbers, id, sizeof *id) < owners->claimed.count)
      continue;
    vec_push(&owners->first_blocks, (uint32_t)i);
    vec_push(&owners->claimed, i < owners->in_order);
  }
}

uint32_t stack_owners_search(struct stack_owners *owners, uint64_t id) {
  build_index(owners);
  uint32_t number = interner_find(&owners->numbers, &id, sizeof id);
  if (number >= owners->claimed.count || owners->claimed.items[number])
    return NO_INDEX;
  owners->claimed.items[number] = true;
  return owners->first_blocks.items[number];
}

void stack_owners_finish(struct stack_owners *owners, struct raw_section *section,
                         struct heap_contexts *contexts) {
  size_t count = owners->ids->count;
  size_t first_context = contexts->list.count - count;
  size_t limit = (contexts->locations.count + count) * MAX_COPY_FACTOR;
  for (size_t i = owners->in_order; i < count && !section->error; i++) {
    build_index(owners);
    uint64_t id = owners->ids->items[i];
    uint32_t number = interner_find(&owners->numbers, &id, sizeof id);
    if (number >= owners->claimed.count || !owners->claimed.items[number]) {
      raw_section_fail(section, error_create("stack %" PRIu64 " is missing", id));
    } else if (contexts->locations.count > limit) {
      raw_section_fail(section, error_create("too many blocks name stack %" PRIu64, id));
    } else if (owners->first_blocks.items[number] != i) {
      size_t original = first_context + owners->first_blocks.items[number];
      uint32_t depth = contexts->list.items[original].depth;
      uint32_t *copy = heap_context_new_stack(contexts, first_context + i, depth);
      memcpy(copy, heap_context_stack(contexts, original).locations, depth * sizeof *copy);
    }
  }
}

void stack_owners_deinit(struct stack_owners *owners) {
  interner_deinit(&owners->numbers);
  vec_deinit(&owners->first_blocks);
  vec_deinit(&owners->claimed);
}
