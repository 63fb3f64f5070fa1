#include "symbolize/dwarf/range_map.h"

#include "unittests/test.h"

enum { SPACE_SIZE = 20000 };

/* Ranges that nest properly, in the order of a walk, siblings from the top down. */
static void add_nested(range_list *ranges, uint64_t *seed, uint64_t start, uint64_t end) {
  vec_push(ranges, (struct owned_range){start, end, 0});
  ranges->items[ranges->count - 1].owner = (uint32_t)ranges->count - 1;
  uint64_t longest = (end - start) / 2;
  while (longest && end > start) {
    uint64_t size = 1 + (test_random(seed) % longest);
    size = MIN(size, end - start);
    if (test_random(seed) % 8)
      add_nested(ranges, seed, end - size, end);
    end -= size;
  }
}

TEST(range_map_gives_the_innermost_of_nested_ranges) {
  uint64_t seed = 1;
  range_list ranges = {0};
  add_nested(&ranges, &seed, 5, SPACE_SIZE - 5);
  ck_assert_uint_gt(ranges.count, 5000);
  uint32_t *owners = memory_array(SPACE_SIZE, sizeof *owners);
  memset(owners, 0xff, SPACE_SIZE * sizeof *owners);
  for (size_t i = 0; i < ranges.count; i++)
    for (uint64_t addr = ranges.items[i].start; addr < ranges.items[i].end; addr++)
      owners[addr] = ranges.items[i].owner;

  struct arena arena = {0};
  struct range_map map = range_map_nested(&ranges, &arena);
  for (uint64_t addr = 0; addr < SPACE_SIZE; addr++)
    if (range_map_find(&map, addr) != owners[addr])
      ck_abort_msg("address %d", (int)addr);
  free(owners);
  vec_deinit(&ranges);
  arena_deinit(&arena);
}

TEST(range_map_keeps_a_piece_whose_start_a_later_range_crosses) {
  struct owned_range items[] = {{0, 100, 0}, {40, 60, 1}, {30, 50, 2}};
  struct arena arena = {0};
  struct range_map map = range_map_nested(&(range_list){items, COUNT_OF(items), 0}, &arena);
  ck_assert_uint_eq(range_map_find(&map, 35), 2);
  ck_assert_uint_eq(range_map_find(&map, 45), 1);
  ck_assert_uint_eq(range_map_find(&map, 65), 0);
  arena_deinit(&arena);
}

TEST(range_map_lets_a_unit_go_on_and_otherwise_takes_the_lowest) {
  enum { OWNER_COUNT = 5000, RANGE_COUNT = 300, SIZE = 2000 };
  uint64_t seed = 1;
  range_list ranges = {0};
  for (size_t i = 0; i < RANGE_COUNT; i++) {
    uint64_t start = test_random(&seed) % SIZE;
    uint64_t end = start + 1 + (test_random(&seed) % 30);
    vec_push(&ranges, (struct owned_range){start, end, (uint32_t)(test_random(&seed) % 10) * 499});
  }
  struct arena arena = {0};
  struct range_map map = range_map_shared(&ranges, OWNER_COUNT, &arena);
  uint32_t owner = NO_INDEX;
  for (uint64_t addr = 0; addr < SIZE + 40; addr++) {
    uint32_t lowest = NO_INDEX;
    bool goes_on = false;
    for (size_t i = 0; i < RANGE_COUNT; i++) {
      if (ranges.items[i].start <= addr && addr < ranges.items[i].end) {
        lowest = MIN(lowest, ranges.items[i].owner);
        goes_on |= ranges.items[i].owner == owner;
      }
    }
    owner = goes_on ? owner : lowest;
    ck_assert_uint_eq(range_map_find(&map, addr), owner);
  }
  vec_deinit(&ranges);
  arena_deinit(&arena);
}
