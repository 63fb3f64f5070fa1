/* Numbers that stand for something, ordered by a 64-bit key such as an address. */
#pragma once

#include "formats/base/memory.h"

struct keyed {
  uint64_t key;
  size_t value;
};

typedef VEC(struct keyed) keyed_list;

/* Stable, in linear time. */
void keyed_sort(struct keyed *items, size_t count);

/* The same for a vector of any items. */
#define vec_sort_by_key(vec, key_of)                                                               \
  sort_by_key((vec)->items, (vec)->count, sizeof *(vec)->items, key_of)
void sort_by_key(void *items, size_t count, size_t item_size, uint64_t (*key_of)(const void *item));

/* How many of the sorted items have a key of at most `key`. */
static inline size_t keyed_count_up_to(const struct keyed *items, size_t count, uint64_t key) {
  if (!count)
    return 0;
  const struct keyed *low = items;
  while (count > 1) {
    size_t half = count / 2;
    low += low[half].key <= key ? half : 0;
    count -= half;
  }
  return (size_t)(low - items) + (low->key <= key);
}
