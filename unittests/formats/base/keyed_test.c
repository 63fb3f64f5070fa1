#include "formats/base/keyed.h"

#include "unittests/test.h"

static int compare_items(const void *left, const void *right) {
  const struct keyed *a = left;
  const struct keyed *b = right;
  return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->value, b->value);
}

TEST(keyed_sort_is_stable_and_searchable_at_any_size) {
  static const uint64_t masks[] = {0, 0xf, 0xff00ff, UINT64_MAX};
  uint64_t seed = 1;
  for (size_t count = 0; count < 2000; count = (count * 2) + 1) {
    for (size_t m = 0; m < COUNT_OF(masks); m++) {
      struct keyed *items = memory_array(count, sizeof *items);
      for (size_t i = 0; i < count; i++)
        items[i] = (struct keyed){test_random(&seed) & masks[m], i};
      struct keyed *wanted = memory_copy(items, count, sizeof *items);
      sort_items(wanted, count, sizeof *wanted, compare_items);
      keyed_sort(items, count);
      ck_assert_int_eq(memcmp(items, wanted, count * sizeof *items), 0);

      uint64_t key = test_random(&seed) & masks[m];
      size_t below = 0;
      while (below < count && items[below].key <= key)
        below++;
      ck_assert_uint_eq(keyed_count_up_to(items, count, key), below);
      free(items);
      free(wanted);
    }
  }
}
