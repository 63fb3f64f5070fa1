/* A three-way quicksort on 64-bit keys that stand for the next part of each stack.
 *
 * Partitioning touches only the array of keys. The stacks themselves, which lie all over memory,
 * are visited again only for a range whose keys are all equal, and then with prefetching. Real
 * stacks run together for long stretches, so a key first says how far its stack follows a sample
 * from the range, and on which side it leaves it; and then holds the locations from there on. */
#include "formats/model/stack_sort.h"

#include "formats/base/parallel.h"

#include <string.h>

enum { INSERTION_LIMIT = 12, PREFETCH_DISTANCE = 12, SMALLEST_SHARED_RANGE = 4096 };

/* The top bits of a key are the stretch for a stack that is not above the sample, and otherwise
 * twice LONGEST_STRETCH less the stretch. */
enum { STRETCH_SHIFT = 56, LONGEST_STRETCH = 127 };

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

/* A place in a range, scattered so that no ordinary order of input is slow. */
static size_t sample_place(struct range range, uint64_t salt) {
  uint64_t state = (range.count + range.depth + (salt << 32)) * UINT64_C(0x9e3779b97f4a7c15);
  return (state >> 32) * range.count >> 32;
}

static inline struct stack rest_of(const struct sorter *sorter, struct range range, size_t place) {
  struct stack stack = heap_context_stack(sorter->contexts, range.items[place].index);
  return (struct stack){stack.locations + range.depth, stack.depth - range.depth};
}

static inline uint64_t key_of(const struct sorter *sorter, struct stack stack,
                              struct stack sample) {
  uint32_t stretch = stack_shared_depth(stack, sample);
  unsigned taken = MIN(stack.depth - stretch, sorter->per_key);
  uint64_t key = 0;
  for (unsigned k = 0; k < taken; k++)
    key = key << sorter->bits | (stack.locations[stretch + k] + 1);
  key <<= sorter->bits * (sorter->per_key - taken);
  uint64_t leaves_to = key >> (sorter->bits * (sorter->per_key - 1));
  uint64_t sample_goes_to = stretch < sample.depth ? sample.locations[stretch] + 1 : 0;
  uint64_t side = leaves_to > sample_goes_to ? (2 * LONGEST_STRETCH) - stretch : stretch;
  return side << STRETCH_SHIFT | key;
}

static void fill_keys(const struct sorter *shared, struct range range, size_t start, size_t end) {
  const struct sorter sorter = {shared->contexts, shared->bits, shared->per_key, .next = NULL};
  struct stack sample = rest_of(&sorter, range, sample_place(range, 0));
  sample.depth = MIN(sample.depth, (uint32_t)LONGEST_STRETCH);
  for (size_t i = start; i < end + PREFETCH_DISTANCE; i++) {
    if (i + PREFETCH_DISTANCE < end)
      __builtin_prefetch(&sorter.contexts->list.items[range.items[i + PREFETCH_DISTANCE].index]);
    if (i < end) {
      struct stack ahead = rest_of(&sorter, range, i);
      __builtin_prefetch(ahead.locations);
      __builtin_prefetch(ahead.locations + MIN(ahead.depth, 12U));
    }
    if (i >= start + PREFETCH_DISTANCE)
      range.items[i - PREFETCH_DISTANCE].key =
          key_of(&sorter, rest_of(&sorter, range, i - PREFETCH_DISTANCE), sample);
  }
}

/* Deals with a range whose keys are all equal. */
static void descend(const struct sorter *sorter, struct range equal, range_list *pending) {
  if (equal.count < 2)
    return;
  uint64_t key = equal.items[0].key;
  if (key << (64 - sorter->bits)) {
    uint32_t side = (uint32_t)(key >> STRETCH_SHIFT);
    uint32_t depth = equal.depth + MIN(side, (2 * LONGEST_STRETCH) - side) + sorter->per_key;
    vec_push(pending, (struct range){equal.items, equal.count, depth, false});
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
    /* Whole copies: a load that spans several recent stores would stall. */
    bool is_low = items[i].key <= limit;
    uint8_t item[sizeof *items];
    memcpy(item, &items[i], sizeof item);
    memmove(&items[i], &items[low], sizeof item);
    memcpy(&items[low], item, sizeof item);
    low += is_low;
  }
  return low;
}

static uint64_t choose_pivot(struct range range) {
  uint64_t keys[3];
  for (size_t i = 0; i < COUNT_OF(keys); i++)
    keys[i] = range.items[sample_place(range, i + 1)].key;
  return MAX(MIN(keys[0], keys[1]), MIN(MAX(keys[0], keys[1]), keys[2]));
}

/* Splits a range into parts that are in order among themselves. */
static void split(const struct sorter *sorter, struct range range, range_list *pending) {
  if (!range.has_keys)
    fill_keys(sorter, range, 0, range.count);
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

static void fill_task(void *context, size_t index, unsigned worker) {
  (void)worker;
  const struct sorter *sorter = context;
  struct range range = sorter->current.items[0];
  size_t start = index * SMALLEST_SHARED_RANGE;
  fill_keys(sorter, range, start, MIN(start + SMALLEST_SHARED_RANGE, range.count));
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
  sorter.per_key = STRETCH_SHIFT / sorter.bits;
  if (count > 1)
    vec_push(&sorter.current, (struct range){items, count, 0, false});
  while (sorter.current.count) {
    vec_sort(&sorter.current, compare_sizes);
    struct range *largest = sorter.current.items;
    if (!largest->has_keys && largest->count > sorter.share_above) {
      parallel_for(threads, howmany(largest->count, SMALLEST_SHARED_RANGE), fill_task, &sorter);
      largest->has_keys = true;
    }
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
