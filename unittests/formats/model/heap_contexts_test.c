#include "formats/model/stack_sort.h"
#include "unittests/test.h"

static void add(struct heap_contexts *contexts, struct stack stack, uint64_t count, uint64_t size,
                uint64_t lifetime) {
  struct heap_block block = {
      {[HEAP_ALLOC_COUNT] = count, [HEAP_TOTAL_SIZE] = size, [HEAP_TOTAL_LIFETIME] = lifetime}};
  heap_contexts_add(contexts, stack, &block, HEAP_SCHEMA_CLANG);
}

static void merge(struct heap_contexts *contexts, size_t location_count, unsigned threads,
                  uint32_t *moved_to) {
  struct code_table code = {.locations.count = location_count};
  heap_contexts_merge(contexts, &code, threads, moved_to);
}

/* Stacks with long shared root ends and many repeats, as real ones have. */
static void add_random_stacks(struct heap_contexts *contexts, size_t count, uint32_t location_count,
                              uint64_t seed) {
  uint32_t locations[40] = {0};
  for (size_t i = 0; i < count; i++) {
    uint32_t depth = (uint32_t)(test_random(&seed) % COUNT_OF(locations));
    if (test_random(&seed) % 2)
      locations[test_random(&seed) % COUNT_OF(locations)] =
          location_count - 1 - (uint32_t)(test_random(&seed) % MIN(location_count, 5U));
    add(contexts, (struct stack){locations, depth}, 1, i, 0);
  }
}

static void check_merge(size_t count, uint32_t location_count, unsigned threads) {
  struct heap_contexts contexts;
  struct heap_contexts before;
  heap_contexts_init(&contexts, 0, false);
  add_random_stacks(&contexts, count, location_count, count + location_count);
  heap_contexts_init_copy(&before, &contexts);
  uint32_t *moved_to = memory_array(count, sizeof *moved_to);
  merge(&contexts, location_count, threads, moved_to);

  uint64_t *sizes = memory_zeroed(contexts.list.count, sizeof *sizes);
  size_t faults = 0;
  for (size_t i = 0; i < count; i++) {
    faults += stack_compare(heap_context_stack(&before, i),
                            heap_context_stack(&contexts, moved_to[i])) != 0;
    sizes[moved_to[i]] += i;
  }
  for (size_t i = 0; i < contexts.list.count; i++) {
    faults += heap_context_value(&contexts, i, HEAP_TOTAL_SIZE) != sizes[i];
    faults += i && stack_compare(heap_context_stack(&contexts, i - 1),
                                 heap_context_stack(&contexts, i)) >= 0;
  }
  ck_assert_msg(!faults, "%zu stacks of %u locations on %u threads", count, location_count,
                threads);
  free(sizes);
  free(moved_to);
  heap_contexts_deinit(&before);
  heap_contexts_deinit(&contexts);
}

TEST(merging_sorts_and_sums_at_any_size_key_width_and_thread_count) {
  const size_t counts[] = {0, 1, 2, 13, 500, 40000};
  const uint32_t location_counts[] = {1, 3, 255, 256, 70000, NO_INDEX - 1};
  for (size_t i = 0; i < COUNT_OF(counts); i++)
    for (size_t k = 0; k < COUNT_OF(location_counts); k++)
      check_merge(counts[i], location_counts[k], 1 + (unsigned)(k % 3));
}

static const struct stack one_stack = {(const uint32_t[]){0}, 1};

TEST(a_count_that_overflows_is_scaled_with_its_totals) {
  struct heap_contexts contexts;
  heap_contexts_init(&contexts, 0, false);
  for (int i = 0; i < 3; i++)
    add(&contexts, one_stack, UINT32_MAX, UINT32_MAX * UINT64_C(16), UINT32_MAX * UINT64_C(200000));
  merge(&contexts, 1, 1, NULL);
  struct heap_block block;
  ck_assert(heap_context_block(&contexts, 0, &block));
  ck_assert_uint_eq(block.values[HEAP_ALLOC_COUNT], UINT32_MAX);
  ck_assert_uint_eq(block.values[HEAP_TOTAL_SIZE], UINT32_MAX * UINT64_C(16));
  ck_assert_uint_eq(block.values[HEAP_TOTAL_LIFETIME], UINT32_MAX * UINT64_C(200000));
  ck_assert_uint_eq(heap_context_value(&contexts, 0, HEAP_ALLOC_COUNT), UINT32_MAX * UINT64_C(3));
  ck_assert_uint_eq(heap_contexts_count_scaled(&contexts), 1);
  heap_contexts_deinit(&contexts);
}

TEST(a_total_beyond_64_bits_keeps_its_average) {
  struct heap_contexts contexts;
  heap_contexts_init(&contexts, 0, false);
  add(&contexts, one_stack, 4, 400, UINT64_C(1) << 63);
  add(&contexts, one_stack, 4, 400, UINT64_C(1) << 63);
  heap_contexts_weigh(&contexts, 1000);
  merge(&contexts, 1, 1, NULL);
  struct heap_block block;
  ck_assert(heap_context_block(&contexts, 0, &block));
  ck_assert_uint_eq(block.values[HEAP_ALLOC_COUNT], 7);
  ck_assert_uint_eq(block.values[HEAP_TOTAL_SIZE], 700);
  ck_assert_uint_eq(block.values[HEAP_TOTAL_LIFETIME], UINT64_C(7) << 61);
  heap_contexts_deinit(&contexts);
}

TEST(a_field_that_was_not_recorded_does_not_lower_a_minimum) {
  struct heap_contexts contexts;
  heap_contexts_init(&contexts, HEAP_SCHEMA_FULL, false);
  add(&contexts, one_stack, 1, 8, 0);
  ck_assert_uint_eq(heap_context_value(&contexts, 0, HEAP_MIN_SIZE), 0);
  struct heap_block block = {{[HEAP_MIN_SIZE] = 24}};
  heap_contexts_add(&contexts, one_stack, &block, HEAP_SCHEMA_FULL);
  merge(&contexts, 1, 1, NULL);
  ck_assert_uint_eq(heap_context_value(&contexts, 0, HEAP_MIN_SIZE), 24);
  heap_contexts_deinit(&contexts);
}
