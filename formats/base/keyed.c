#include "formats/base/keyed.h"

#include <string.h>

enum { DIGIT_BITS = 8, DIGIT_MASK = (1 << DIGIT_BITS) - 1, FEW_ITEMS = 48 };

static void sort_by_insertion(struct keyed *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    struct keyed item = items[i];
    size_t at = i;
    for (; at && items[at - 1].key > item.key; at--)
      items[at] = items[at - 1];
    items[at] = item;
  }
}

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count,
                          unsigned shift) {
  size_t starts[DIGIT_MASK + 1] = {0};
  for (size_t i = 0; i < count; i++)
    starts[(from[i].key >> shift) & DIGIT_MASK]++;
  size_t total = 0;
  for (size_t digit = 0; digit <= DIGIT_MASK; digit++) {
    size_t size = starts[digit];
    starts[digit] = total;
    total += size;
  }
  for (size_t i = 0; i < count; i++)
    to[starts[(from[i].key >> shift) & DIGIT_MASK]++] = from[i];
}

void keyed_sort(struct keyed *items, size_t count) {
  if (count <= FEW_ITEMS) {
    sort_by_insertion(items, count);
    return;
  }
  uint64_t differing_bits = 0;
  bool sorted = true;
  for (size_t i = 1; i < count; i++) {
    differing_bits |= items[i].key ^ items[0].key;
    sorted &= items[i - 1].key <= items[i].key;
  }
  if (sorted)
    return;

  struct keyed *spare = memory_array(count, sizeof *spare);
  struct keyed *from = items;
  for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
    if (!((differing_bits >> shift) & DIGIT_MASK))
      continue;
    struct keyed *to = from == items ? spare : items;
    sort_by_digit(from, to, count, shift);
    from = to;
  }
  if (from != items)
    memcpy(items, from, count * sizeof *items);
  free(spare);
}

void sort_by_key(void *items, size_t count, size_t item_size,
                 uint64_t (*key_of)(const void *item)) {
  uint8_t *unsorted = memory_copy(items, count, item_size);
  struct keyed *order = memory_array(count, sizeof *order);
  for (size_t i = 0; i < count; i++)
    order[i] = (struct keyed){key_of(unsorted + (i * item_size)), i};
  keyed_sort(order, count);
  for (size_t i = 0; i < count; i++)
    memcpy((uint8_t *)items + (i * item_size), unsorted + (order[i].value * item_size), item_size);
  free(order);
  free(unsorted);
}
