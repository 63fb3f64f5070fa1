#include "converter/views/site_contexts.h"

typedef VEC(uint32_t) word_list;

/* Two rows read the same if the compiler merges them and the locations that it drops agree. */
static void describe_row(const struct heap_report *report, uint32_t row, word_list *key) {
  const struct heap_view *view = report->view;
  struct stack stack = view->stacks.rows.items[row].stack;
  key->count = 0;
  vec_push(key, report->row_sites[row]);
  vec_push(key, view->reduced_index[row]);
  for (uint32_t i = 0; i < stack.depth; i++) {
    if (view->stacks.code->locations.items[stack.locations[i]].state != LOCATION_RESOLVED) {
      vec_push(key, i);
      vec_push(key, stack.locations[i]);
    }
  }
}

static int compare_contexts(const void *first, const void *second) {
  const struct site_context *a = first;
  const struct site_context *b = second;
  int order = COMPARE(b->sums.tally.bytes, a->sums.tally.bytes);
  return order ? order : COMPARE(a->row, b->row);
}

void site_contexts_gather(struct heap_report *report, size_t site_count) {
  const struct heap_contexts *contexts = &report->view->contexts;
  struct interner keys = {0};
  word_list key = {0};
  word_list places = {0}; /* For each key, in its site's list. */
  vec_reserve(&places, contexts->list.count);
  for (uint32_t row = 0; row < contexts->list.count; row++) {
    if (report->row_sites[row] >= site_count)
      continue;
    struct heap_site *site = &report->sites.items[report->row_sites[row]];
    describe_row(report, row, &key);
    uint32_t number = interner_add(&keys, key.items, key.count * sizeof *key.items);
    if (number == places.count) {
      vec_push(&places, (uint32_t)site->contexts.count);
      vec_push(&site->contexts, (struct site_context){.row = row});
    }
    struct site_context *context = &site->contexts.items[places.items[number]];
    heap_sums_add(&context->sums, contexts, row);
    if (contexts->keeps_histograms)
      heap_histogram_add(&context->histogram, contexts->histograms.items[row]);
  }
  for (size_t i = 0; i < site_count; i++)
    vec_sort(&report->sites.items[i].contexts, compare_contexts);
  interner_deinit(&keys);
  vec_deinit(&key);
  vec_deinit(&places);
}
