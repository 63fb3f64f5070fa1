/* A three-way quicksort on keys that each pack the next few locations of a stack.
 *
 * Partitioning touches only the array of keys. The stacks themselves, which lie all over memory,
 * are visited again only for a range whose keys are all equal, and then with prefetching. */
#include "formats/model/stack_sort.h"

#include "formats/base/parallel.h"

enum { INSERTION_LIMIT = 12, PREFETCH_DISTANCE = 8, SMALLEST_SHARED_RANGE = 4096 };

/* Stacks that agree in their first `depth` locations. */
struct range {
  struct sorted_stack *items;
  size_t count;
  uint32_t depth;
  bool has_keys; /* For the locations from `depth` on. */
};

typedef VEC(struct range) range_list;

struct sorter {
  const struct heap_contexts *contexts;
  unsigned bits, per_key; /* A key holds each location plus one, and 0 past the leaf. */
  size_t share_above;     /* A larger range is split among threads. */
  range_list current;
  range_list *next; /* One for each worker. */
};

static void fill_keys(const struct sorter *sorter, struct range range) {
  const struct heap_context *list = sorter->contexts->list.items;
  const uint32_t *locations = sorter->contexts->locations.items + range.depth;
  unsigned bits = sorter->bits;
  for (size_t i = 0; i < range.count; i++) {
    if (i + ((size_t)2 * PREFETCH_DISTANCE) < range.count) {
      __builtin_prefetch(&list[range.items[i + ((size_t)2 * PREFETCH_DISTANCE)].index]);
      __builtin_prefetch(locations + list[range.items[i + PREFETCH_DISTANCE].index].start);
    }
    struct heap_context context = list[range.items[i].index];
    unsigned taken = MIN(context.depth - range.depth, sorter->per_key);
    uint64_t key = 0;
    for (unsigned k = 0; k < taken; k++)
      key = key << bits | (locations[context.start + k] + 1);
    range.items[i].key = taken ? key << (bits * (sorter->per_key - taken)) : 0;
  }
}

/* Deals with a range whose keys are all equal. */
static void descend(const struct sorter *sorter, struct range equal, range_list *pending) {
  if (equal.count < 2)
    return;
  if (equal.items[0].key << (64 - sorter->bits)) {
    vec_push(pending,
             (struct range){equal.items, equal.count, equal.depth + sorter->per_key, false});
    return;
  }
  for (size_t i = 1; i < equal.count; i++)
    equal.items[i].repeats = true;
}

static void sort_by_insertion(const struct sorter *sorter, struct range range,
                              range_list *pending) {
  struct sorted_stack *items = range.items;
  for (size_t i = 1; i < range.count; i++) {
    struct sorted_stack item = items[i];
    size_t k = i;
    for (; k && items[k - 1].key > item.key; k--)
      items[k] = items[k - 1];
    items[k] = item;
  }
  for (size_t start = 0, end = 1; start < range.count; start = end++) {
    while (end < range.count && items[end].key == items[start].key)
      end++;
    descend(sorter, (struct range){items + start, end - start, range.depth, true}, pending);
  }
}

/* Moves the keys up to `limit` to the front, without a branch to mispredict, and counts them. */
static size_t partition(struct sorted_stack *items, size_t count, uint64_t limit) {
  size_t low = 0;
  for (size_t i = 0; i < count; i++) {
    struct sorted_stack item = items[i];
    items[i] = items[low];
    items[low] = item;
    low += item.key <= limit;
  }
  return low;
}

/* The median of three keys from scattered places, so that no ordinary order of input is slow. */
static uint64_t choose_pivot(struct range range) {
  uint64_t keys[3];
  uint64_t state = range.count + range.items[0].index;
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    state = (state + 1) * UINT64_C(0x9e3779b97f4a7c15);
    keys[i] = range.items[(state >> 32) * range.count >> 32].key;
  }
  return MAX(MIN(keys[0], keys[1]), MIN(MAX(keys[0], keys[1]), keys[2]));
}

/* Splits a range into parts that are in order among themselves. */
static void split(const struct sorter *sorter, struct range range, range_list *pending) {
  if (!range.has_keys)
    fill_keys(sorter, range);
  if (range.count <= INSERTION_LIMIT) {
    sort_by_insertion(sorter, range, pending);
    return;
  }
  uint64_t pivot = choose_pivot(range);
  size_t not_above = partition(range.items, range.count, pivot);
  size_t below = pivot ? partition(range.items, not_above, pivot - 1) : 0;
  if (range.count - not_above > 1)
    vec_push(pending,
             (struct range){range.items + not_above, range.count - not_above, range.depth, true});
  descend(sorter, (struct range){range.items + below, not_above - below, range.depth, true},
          pending);
  if (below > 1)
    vec_push(pending, (struct range){range.items, below, range.depth, true});
}

static void sort_task(void *context, size_t index, unsigned worker) {
  const struct sorter *sorter = context;
  struct range range = sorter->current.items[index];
  if (range.count > sorter->share_above) {
    split(sorter, range, &sorter->next[worker]);
    return;
  }
  range_list pending = {0};
  vec_push(&pending, range);
  while (pending.count) {
    range = pending.items[--pending.count];
    split(sorter, range, &pending);
  }
  vec_deinit(&pending);
}

static int compare_sizes(const void *a, const void *b) {
  return COMPARE(((const struct range *)b)->count, ((const struct range *)a)->count);
}

struct sorted_stack *stack_sort(const struct heap_contexts *contexts, size_t location_count,
                                unsigned threads) {
  size_t count = contexts->list.count;
  if (count >= NO_INDEX)
    memory_exhausted();
  struct sorted_stack *items = memory_array(count, sizeof *items);
  for (size_t i = 0; i < count; i++)
    items[i] = (struct sorted_stack){.index = (uint32_t)i};

  threads = parallel_thread_count(threads);
  struct sorter sorter = {
      .contexts = contexts,
      .bits = 64 - (unsigned)__builtin_clzll(location_count | 1),
      .share_above = MAX(count / threads / 8, (size_t)SMALLEST_SHARED_RANGE),
      .next = memory_zeroed(threads, sizeof(range_list)),
  };
  sorter.per_key = 64 / sorter.bits;
  if (count > 1)
    vec_push(&sorter.current, (struct range){items, count, 0, false});
  while (sorter.current.count) {
    vec_sort(&sorter.current, compare_sizes);
    parallel_for(threads, sorter.current.count, sort_task, &sorter);
    sorter.current.count = 0;
    for (range_list *next = sorter.next; next < sorter.next + threads; next++) {
      for (size_t i = 0; i < next->count; i++)
        vec_push(&sorter.current, next->items[i]);
      vec_deinit(next);
    }
  }
  vec_deinit(&sorter.current);
  free(sorter.next);
  return items;
}
