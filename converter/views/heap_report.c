#include "converter/views/heap_report.h"

#include "converter/heap/reduce.h"
#include "converter/views/frame_filter.h"
#include "converter/views/heap_notes.h"
#include "converter/views/site_contexts.h"
#include "converter/views/site_finder.h"

#include <string.h>

void heap_sums_add(struct heap_sums *sums, const struct heap_contexts *contexts, size_t index) {
  tally_context(&sums->tally, contexts, index);
  sums->lifetime += (double)heap_context_value(contexts, index, HEAP_TOTAL_LIFETIME);
  sums->density += (double)heap_context_value(contexts, index, HEAP_TOTAL_LIFETIME_ACCESS_DENSITY) /
                   (double)HEAP_DENSITY_SCALE;
}

struct outcome_name heap_site_class(const struct heap_site *site) {
  enum outcome found = OUTCOME_DROPPED;
  for (enum outcome outcome = 0; outcome < OUTCOME_DROPPED; outcome++) {
    if (site->by_outcome[outcome].contexts == 0)
      continue;
    if (found != OUTCOME_DROPPED)
      return (struct outcome_name){"mixed", "mixed"};
    found = outcome;
  }
  return outcome_names[found];
}

const char *drop_reason_text(const struct drop_reason *drop) {
  return drop->state == LOCATION_NO_BINARY ? "whose binary was not given"
                                           : location_state_text(drop->state);
}

/* clang annotates only calls of operator new. What a context called is the location under its
 * innermost resolved one. An indexed profile does not say, nor does a runtime without symbols. */
static bool known_to_go_unhinted(const struct heap_view *view, struct stack stack) {
  const struct location *locations = view->stacks.code->locations.items;
  uint32_t callee = stack.depth;
  while (callee > 0 && locations[stack.locations[callee - 1]].state != LOCATION_RESOLVED)
    callee--;
  if (callee == stack.depth)
    return false;
  const struct location *location = &locations[stack.locations[callee]];
  const char *name =
      location->frame_count ? location->frames[location->frame_count - 1].name : NULL;
  if (!name)
    return callee + 1 < stack.depth;
  return strncmp(name, "_Znw", 4) != 0 && strncmp(name, "_Zna", 4) != 0 &&
         strncmp(name, "operator new", strlen("operator new")) != 0;
}

/* The inline chain of the call that allocates, in a context that is not dropped. */
static uint32_t allocating_call(const struct heap_view *view, size_t row) {
  struct stack stack = heap_context_stack(&view->reduced.contexts, view->reduced_index[row]);
  return stack.depth ? stack.locations[stack.depth - 1] : 0;
}

static bool is_warm(enum outcome outcome) {
  return outcome == OUTCOME_NOT_COLD || outcome == OUTCOME_HOT;
}

static void mark_cloning(struct heap_report *report) {
  const struct heap_view *view = report->view;
  if (report->by_outcome[OUTCOME_COLD].contexts == 0)
    return;
  bool *call_is_warm = memory_zeroed(view->reduced.code->locations.count + 1, sizeof(bool));
  for (size_t row = 0; row < view->stacks.rows.count; row++)
    if (is_warm(view->verdicts[row].outcome))
      call_is_warm[allocating_call(view, row)] = true;
  for (size_t row = 0; row < view->stacks.rows.count; row++) {
    if (report->row_sites[row] == NO_INDEX || view->verdicts[row].outcome != OUTCOME_COLD)
      continue;
    struct heap_site *site = &report->sites.items[report->row_sites[row]];
    site->needs_cloning |= site->by_outcome[OUTCOME_NOT_COLD].contexts ||
                           site->by_outcome[OUTCOME_HOT].contexts ||
                           call_is_warm[allocating_call(view, row)];
  }
  free(call_is_warm);
}

static void count_drop(struct heap_report *report, struct interner *keys, size_t row) {
  const struct code_table *code = report->view->stacks.code;
  uint32_t blamed = heap_blame(code, report->view->stacks.rows.items[row].stack);
  struct drop_reason reason = {.state = LOCATION_UNMAPPED, .module = NO_INDEX};
  if (blamed != NO_INDEX) {
    reason.state = code->locations.items[blamed].state;
    reason.module = code->locations.items[blamed].module;
  }
  uint32_t key[] = {reason.state, reason.module};
  uint32_t number = interner_add(keys, key, sizeof key);
  if (number == report->drops.count)
    vec_push(&report->drops, reason);
  tally_context(&report->drops.items[number].tally, &report->view->contexts, row);
}

static uint32_t site_number(struct heap_report *report, struct interner *keys,
                            const struct named_frame *frame) {
  uint32_t key[] = {frame->name, frame->file, frame->line, frame->line_offset, frame->column};
  uint32_t number = interner_add(keys, key, sizeof key);
  if (number == report->sites.count)
    vec_push(&report->sites, (struct heap_site){.frame = frame});
  return number;
}

static void sum_rows(struct heap_report *report, const struct site_finder *finder,
                     const bool *selected) {
  const struct heap_view *view = report->view;
  struct interner site_keys = {0};
  struct interner drop_keys = {0};
  for (size_t row = 0; row < view->stacks.rows.count; row++) {
    tally_context(&report->whole, &view->contexts, row);
    report->row_sites[row] = NO_INDEX;
    if (!selected[row])
      continue;
    struct stack stack = view->stacks.rows.items[row].stack;
    enum outcome outcome = view->verdicts[row].outcome;
    report->row_sites[row] = site_number(report, &site_keys, site_of(finder, stack));
    struct heap_site *site = &report->sites.items[report->row_sites[row]];
    heap_sums_add(&site->sums, &view->contexts, row);
    tally_context(&site->by_outcome[outcome], &view->contexts, row);
    tally_context(&report->by_outcome[outcome], &view->contexts, row);
    tally_context(&report->total, &view->contexts, row);
    if (outcome == OUTCOME_DROPPED)
      count_drop(report, &drop_keys, row);
    if (outcome == OUTCOME_COLD && known_to_go_unhinted(view, stack))
      report->unhinted_cold_bytes = add_saturating(
          report->unhinted_cold_bytes, heap_context_value(&view->contexts, row, HEAP_TOTAL_SIZE));
  }
  interner_deinit(&site_keys);
  interner_deinit(&drop_keys);
}

static double site_rank(const struct heap_site *site, enum report_order order) {
  switch (order) {
  case ORDER_COUNT:
    return (double)site->sums.tally.allocations;
  case ORDER_LIFETIME:
    return heap_sums_average(&site->sums, site->sums.lifetime);
  case ORDER_DENSITY:
    return heap_sums_average(&site->sums, site->sums.density);
  default:
    return 0; /* Bytes break every tie. */
  }
}

static int compare_sites(const void *first, const void *second, void *context) {
  const struct heap_report *report = context;
  const struct heap_site *a = &report->sites.items[*(const uint32_t *)first];
  const struct heap_site *b = &report->sites.items[*(const uint32_t *)second];
  int order = COMPARE(site_rank(b, report->order), site_rank(a, report->order));
  if (!order)
    order = COMPARE(b->sums.tally.bytes, a->sums.tally.bytes);
  return order ? order : named_frame_compare(&report->view->names, a->frame, b->frame);
}

static void sort_sites(struct heap_report *report) {
  size_t count = report->sites.count;
  uint32_t *order = memory_array(count, sizeof *order);
  for (uint32_t i = 0; i < count; i++)
    order[i] = i;
  qsort_r(order, count, sizeof *order, compare_sites, report);

  struct heap_site *unsorted = memory_copy(report->sites.items, count, sizeof *unsorted);
  uint32_t *places = memory_array(count, sizeof *places);
  for (uint32_t i = 0; i < count; i++) {
    report->sites.items[i] = unsorted[order[i]];
    places[order[i]] = i;
  }
  for (size_t row = 0; row < report->view->stacks.rows.count; row++)
    if (report->row_sites[row] != NO_INDEX)
      report->row_sites[row] = places[report->row_sites[row]];
  free(places);
  free(unsorted);
  free(order);
}

static int compare_drops(const void *first, const void *second) {
  const struct drop_reason *a = first;
  const struct drop_reason *b = second;
  int order = COMPARE(b->tally.bytes, a->tally.bytes);
  if (!order)
    order = COMPARE(a->state, b->state);
  return order ? order : COMPARE(a->module, b->module);
}

static int compare_cloned(const void *first, const void *second) {
  const struct heap_site *a = *(const struct heap_site *const *)first;
  const struct heap_site *b = *(const struct heap_site *const *)second;
  int order = COMPARE(b->by_outcome[OUTCOME_COLD].bytes, a->by_outcome[OUTCOME_COLD].bytes);
  return order ? order : COMPARE(a, b);
}

static void summarize(struct heap_report *report, const struct session *session) {
  sort_sites(report);
  vec_sort(&report->drops, compare_drops);
  mark_cloning(report);
  for (size_t i = 0; i < report->sites.count; i++)
    if (report->sites.items[i].needs_cloning)
      vec_push(&report->cloned, &report->sites.items[i]);
  vec_sort(&report->cloned, compare_cloned);
  if (report->options->with_contexts)
    site_contexts_gather(report, within_limit(report->sites.count, report->options->top));
  heap_notes_add(report, session);
}

struct error *heap_report_init(struct heap_report *report, const struct heap_view *view,
                               const struct session *session,
                               const struct report_options *options) {
  *report = (struct heap_report){
      .view = view,
      .options = options,
      .order = options->order == ORDER_DEFAULT ? ORDER_BYTES : options->order,
      .thresholds = session->job->thresholds,
      .row_sites = memory_array(view->stacks.rows.count, sizeof *report->row_sites),
  };
  bool *selected = NULL;
  struct site_finder finder;
  struct error *err =
      site_finder_init(&finder, &session->code, &view->names, session->job->view.look_past);
  if (!err)
    err = focus_rows(options->focus, &view->stacks, &view->names, &selected);
  if (!err) {
    sum_rows(report, &finder, selected);
    summarize(report, session);
  }
  free(selected);
  site_finder_deinit(&finder);
  return err;
}

void heap_report_deinit(struct heap_report *report) {
  for (size_t i = 0; i < report->sites.count; i++) {
    struct heap_site *site = &report->sites.items[i];
    for (size_t j = 0; j < site->contexts.count; j++)
      free(site->contexts.items[j].histogram.cells);
    vec_deinit(&site->contexts);
  }
  vec_deinit(&report->drops);
  vec_deinit(&report->sites);
  vec_deinit(&report->cloned);
  vec_deinit(&report->notes);
  free(report->row_sites);
  arena_deinit(&report->arena);
}
