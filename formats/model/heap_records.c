#include "formats/model/heap_records.h"

#include "formats/base/keyed.h"

enum { PREFETCH_DISTANCE = 16 };

/* The records that the contexts of one leaf location stand in: a run of `listings`. */
struct leaf {
  size_t context_count;
  size_t first_listing, listing_count;
};

struct grouping {
  struct interner guids; /* Numbers the records, until they are sorted. */
  struct leaf *leaves;   /* By location. */
  VEC(uint32_t) listings;
};

static uint32_t record_of(struct heap_records *records, struct grouping *grouping, uint64_t guid) {
  uint32_t number = interner_add(&grouping->guids, &guid, sizeof guid);
  if (number == records->list.count)
    vec_push(&records->list, (struct heap_record){.guid = guid});
  return number;
}

static int compare_numbers(const void *a, const void *b) {
  return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Finds the distinct functions of a leaf, and counts its contexts in their records. */
static void list_leaf(struct heap_records *records, struct grouping *grouping,
                      const struct location *location, struct leaf *leaf) {
  size_t count = MAX(location->frame_count, 1U);
  leaf->first_listing = grouping->listings.count;
  uint32_t *numbers = vec_extend(&grouping->listings, count);
  for (size_t i = 0; i < count; i++)
    numbers[i] = record_of(records, grouping,
                           location_is_owner(location) ? location->addr : location->frames[i].guid);
  sort_items(numbers, count, sizeof *numbers, compare_numbers);
  for (size_t i = 0; i < count; i++) {
    if (i && numbers[i] == numbers[i - 1])
      continue;
    numbers[leaf->listing_count++] = numbers[i];
    records->list.items[numbers[i]].context_count += leaf->context_count;
  }
}

/* The leaf location of each context, for the caller to free. */
static uint32_t *find_leaves(const struct heap_contexts *contexts, struct leaf *leaves) {
  size_t count = contexts->list.count;
  uint32_t *leaf_of = memory_array(count, sizeof *leaf_of);
  for (size_t i = 0; i < count; i++) {
    struct stack ahead = heap_context_stack(contexts, MIN(i + PREFETCH_DISTANCE, count - 1));
    __builtin_prefetch(&ahead.locations[ahead.depth - 1]);
    struct stack stack = heap_context_stack(contexts, i);
    leaf_of[i] = stack.locations[stack.depth - 1];
    leaves[leaf_of[i]].context_count++;
  }
  return leaf_of;
}

static void distribute_contexts(struct heap_records *records, const struct grouping *grouping,
                                const uint32_t *leaf_of, size_t context_count) {
  size_t *next = memory_array(records->list.count, sizeof *next);
  size_t total = 0;
  for (size_t i = 0; i < records->list.count; i++) {
    next[i] = total;
    total += records->list.items[i].context_count;
  }
  records->contexts = memory_array(total, sizeof *records->contexts);
  for (size_t i = 0; i < records->list.count; i++)
    records->list.items[i].contexts = records->contexts + next[i];
  for (size_t i = 0; i < context_count; i++) {
    struct leaf leaf = grouping->leaves[leaf_of[i]];
    for (size_t k = 0; k < leaf.listing_count; k++)
      records->contexts[next[grouping->listings.items[leaf.first_listing + k]]++] = (uint32_t)i;
  }
  free(next);
}

static uint64_t guid_of_record(const void *record) {
  return ((const struct heap_record *)record)->guid;
}

void heap_records_init(struct heap_records *records, const struct heap_profile *profile) {
  *records = (struct heap_records){0};
  const struct code_table *code = profile->code;
  struct grouping grouping = {.leaves = memory_zeroed(code->locations.count, sizeof(struct leaf))};
  vec_reserve(&records->list, 1);
  vec_reserve(&grouping.listings, 1);

  uint32_t *leaf_of = find_leaves(&profile->contexts, grouping.leaves);
  for (size_t i = 0; i < code->locations.count; i++)
    if (grouping.leaves[i].context_count)
      list_leaf(records, &grouping, &code->locations.items[i], &grouping.leaves[i]);
  for (size_t i = 0, number = 0; i < profile->call_sites.count; i++) {
    const struct heap_call_site *site = &profile->call_sites.items[i];
    if (!i || site->guid != site[-1].guid)
      number = record_of(records, &grouping, site->guid);
    if (!records->list.items[number].call_site_count++)
      records->list.items[number].call_sites = site;
  }
  distribute_contexts(records, &grouping, leaf_of, profile->contexts.list.count);
  vec_sort_by_key(&records->list, guid_of_record);

  free(leaf_of);
  free(grouping.leaves);
  vec_deinit(&grouping.listings);
  interner_deinit(&grouping.guids);
}

void heap_records_deinit(struct heap_records *records) {
  vec_deinit(&records->list);
  free(records->contexts);
  records->contexts = NULL;
}

struct heap_summary heap_summarize(const struct heap_profile *profile,
                                   const struct heap_thresholds *thresholds) {
  struct heap_summary summary = {.contexts = profile->contexts.list.count};
  uint64_t *largest[] = {[HEAP_NOT_COLD] = &summary.max_warm_size,
                         [HEAP_COLD] = &summary.max_cold_size,
                         [HEAP_HOT] = &summary.max_hot_size};
  for (size_t i = 0; i < profile->contexts.list.count; i++) {
    struct heap_block block;
    heap_context_block(&profile->contexts, i, &block);
    enum heap_class class = heap_classify(&block, thresholds);
    summary.cold_contexts += class == HEAP_COLD;
    summary.hot_contexts += class == HEAP_HOT;
    *largest[class] = MAX(*largest[class], block.values[HEAP_TOTAL_SIZE]);
  }
  return summary;
}
