#include "symbolize/dwarf/range_map.h"

enum { WORD_BITS = 64 };

/* A set of small numbers, with a second level that tells which words are in use. */
struct bit_set {
  uint64_t *words, *used_words;
};

static struct bit_set bit_set_create(size_t limit) {
  size_t word_count = (limit / WORD_BITS) + 1;
  uint64_t *words = memory_zeroed(word_count + (word_count / WORD_BITS) + 1, sizeof *words);
  return (struct bit_set){words, words + word_count};
}

static uint64_t bit_of(size_t number) {
  return UINT64_C(1) << (number % WORD_BITS);
}

static void bit_set_add(struct bit_set set, size_t number) {
  size_t word = number / WORD_BITS;
  set.words[word] |= bit_of(number);
  set.used_words[word / WORD_BITS] |= bit_of(word);
}

static void bit_set_remove(struct bit_set set, size_t number) {
  size_t word = number / WORD_BITS;
  set.words[word] &= ~bit_of(number);
  if (!set.words[word])
    set.used_words[word / WORD_BITS] &= ~bit_of(word);
}

static size_t highest_member(size_t word, uint64_t bits) {
  return (word * WORD_BITS) + WORD_BITS - 1 - (size_t)__builtin_clzll(bits);
}

/* The greatest member that is at most `number`, or SIZE_MAX. */
static size_t bit_set_floor(struct bit_set set, size_t number) {
  size_t word = number / WORD_BITS;
  uint64_t bits = set.words[word] & ((bit_of(number) << 1) - 1);
  if (bits)
    return highest_member(word, bits);
  size_t group = word / WORD_BITS;
  uint64_t used = set.used_words[group] & (bit_of(word) - 1);
  while (!used && group)
    used = set.used_words[--group];
  if (!used)
    return SIZE_MAX;
  word = highest_member(group, used);
  return highest_member(word, set.words[word]);
}

/* The ends of all ranges, by address. Value 2i is the start of range i, and 2i + 1 its end. */
static struct keyed *sorted_bounds(const range_list *ranges) {
  struct keyed *bounds = memory_array(2 * ranges->count, sizeof *bounds);
  for (size_t i = 0; i < ranges->count; i++) {
    bounds[2 * i] = (struct keyed){ranges->items[i].start, 2 * i};
    bounds[(2 * i) + 1] = (struct keyed){ranges->items[i].end, (2 * i) + 1};
  }
  keyed_sort(bounds, 2 * ranges->count);
  return bounds;
}

static struct range_map keep_pieces(const struct owned_range *pieces, size_t count,
                                    struct arena *arena) {
  return (struct range_map){arena_copy(arena, pieces, count * sizeof *pieces), count};
}

/* Any piece starts at one of the bounds, so each distinct bound gets a slot for its piece. */
struct range_map range_map_nested(const range_list *ranges, struct arena *arena) {
  if (ranges->count <= 1)
    return keep_pieces(ranges->items, ranges->count, arena);
  size_t bound_count = 2 * ranges->count;
  struct keyed *bounds = sorted_bounds(ranges);
  size_t *slot_of_bound = memory_array(bound_count, sizeof *slot_of_bound);
  size_t last_slot = 0;
  for (size_t i = 0; i < bound_count; i++) {
    last_slot += i && bounds[i].key != bounds[i - 1].key;
    slot_of_bound[bounds[i].value] = last_slot;
  }
  free(bounds);

  struct owned_range *slots = memory_array(last_slot + 1, sizeof *slots);
  struct bit_set filled = bit_set_create(last_slot);
  for (size_t i = 0; i < ranges->count; i++) {
    struct owned_range range = ranges->items[i];
    size_t first = slot_of_bound[2 * i];
    size_t past = slot_of_bound[(2 * i) + 1];
    size_t outer = bit_set_floor(filled, first);
    if (outer != SIZE_MAX && range.end < slots[outer].end) {
      slots[past] = (struct owned_range){range.end, slots[outer].end, slots[outer].owner};
      bit_set_add(filled, past);
    }
    if (outer != SIZE_MAX)
      slots[outer].end = MIN(slots[outer].end, range.start);
    slots[first] = range;
    bit_set_add(filled, first);
  }

  size_t count = 0;
  for (size_t i = 0; i <= last_slot; i++)
    if (filled.words[i / WORD_BITS] & bit_of(i))
      slots[count++] = slots[i];
  struct range_map map = keep_pieces(slots, count, arena);
  free(filled.words);
  free(slots);
  free(slot_of_bound);
  return map;
}

struct range_map range_map_shared(const range_list *ranges, size_t owner_count,
                                  struct arena *arena) {
  struct keyed *bounds = sorted_bounds(ranges);
  size_t *open_counts = memory_zeroed(owner_count, sizeof *open_counts);
  struct bit_set open =
      bit_set_create(owner_count); /* Backwards, so that its floor is the lowest. */
  range_list pieces = {0};
  for (size_t i = 0; i + 1 < 2 * ranges->count; i++) {
    uint32_t owner = ranges->items[bounds[i].value / 2].owner;
    if (bounds[i].value % 2 == 0 && !open_counts[owner]++)
      bit_set_add(open, owner_count - owner);
    else if (bounds[i].value % 2 == 1 && !--open_counts[owner])
      bit_set_remove(open, owner_count - owner);

    uint64_t start = bounds[i].key;
    uint64_t end = bounds[i + 1].key;
    size_t lowest = start < end ? bit_set_floor(open, owner_count) : SIZE_MAX;
    if (lowest == SIZE_MAX)
      continue;
    struct owned_range *last = pieces.count ? &pieces.items[pieces.count - 1] : NULL;
    if (last && last->end == start && open_counts[last->owner])
      last->end = end;
    else
      vec_push(&pieces, (struct owned_range){start, end, (uint32_t)(owner_count - lowest)});
  }
  struct range_map map = keep_pieces(pieces.items, pieces.count, arena);
  vec_deinit(&pieces);
  free(open.words);
  free(open_counts);
  free(bounds);
  return map;
}

uint32_t range_map_find(const struct range_map *map, uint64_t addr) {
  if (!map->count)
    return NO_INDEX;
  const struct owned_range *piece = map->pieces;
  for (size_t count = map->count; count > 1; count -= count / 2)
    piece += piece[count / 2].start <= addr ? count / 2 : 0;
  return piece->start <= addr && addr < piece->end ? piece->owner : NO_INDEX;
}
