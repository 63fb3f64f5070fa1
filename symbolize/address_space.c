#include "symbolize/address_space.h"

#include <string.h>

static size_t first_ending_after(const struct address_space *space, uint64_t addr) {
  size_t low = 0;
  size_t high = space->mappings.count;
  while (low < high) {
    size_t middle = low + ((high - low) / 2);
    if (space->mappings.items[middle].end <= addr)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

void address_space_map(struct address_space *space, struct mapping mapping) {
  if (mapping.start >= mapping.end)
    return;
  vec_reserve(&space->mappings, 2);
  struct mapping *items = space->mappings.items;
  size_t count = space->mappings.count;
  size_t first = first_ending_after(space, mapping.start);
  size_t past = first;
  while (past < count && items[past].start < mapping.end)
    past++;

  struct mapping pieces[3];
  size_t piece_count = 0;
  if (first < past && items[first].start < mapping.start) {
    pieces[piece_count] = items[first];
    pieces[piece_count++].end = mapping.start;
  }
  pieces[piece_count++] = mapping;
  if (first < past && items[past - 1].end > mapping.end) {
    struct mapping rest = items[past - 1];
    rest.offset = mapping_translate(&rest, mapping.end);
    rest.start = mapping.end;
    pieces[piece_count++] = rest;
  }
  memmove(items + first + piece_count, items + past, (count - past) * sizeof *items);
  memcpy(items + first, pieces, piece_count * sizeof *items);
  space->mappings.count = count - (past - first) + piece_count;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t runtime_addr) {
  size_t index = first_ending_after(space, runtime_addr);
  if (index == space->mappings.count || space->mappings.items[index].start > runtime_addr)
    return NULL;
  return &space->mappings.items[index];
}

void address_space_init_copy(struct address_space *space, const struct address_space *from) {
  size_t count = from->mappings.count;
  space->mappings.items = memory_copy(from->mappings.items, count, sizeof(struct mapping));
  space->mappings.count = space->mappings.capacity = count;
}

void address_space_deinit(struct address_space *space) {
  vec_deinit(&space->mappings);
}
