#include "converter/views/cpu_report.h"

#include "converter/samples/samples.h"
#include "converter/views/frame_filter.h"
#include "converter/views/naming.h"

struct error *cpu_view_load(struct cpu_view *view, struct session *session,
                            struct input_span inputs) {
  *view = (struct cpu_view){0};
  struct error *err = samples_load_stacks(session, inputs, &view->stacks);
  return err ? err : stack_names_init(&view->names, session, &view->stacks);
}

void cpu_view_deinit(struct cpu_view *view) {
  stack_names_deinit(&view->names);
  stack_profile_deinit(&view->stacks);
}

static void count_in_function(struct cpu_function *function, const struct named_frame *frame,
                              size_t row, uint64_t weight) {
  if (function->last_row == 0)
    function->frame =
        (struct named_frame){.name = frame->name, .file = frame->file, .line = frame->start_line};
  if (function->last_row != row + 1) /* Recursion counts once. */
    function->total = add_saturating(function->total, weight);
  function->last_row = row + 1;
}

/* `functions` is indexed by name. */
static void count_row(const struct cpu_view *view, size_t row, struct cpu_function *functions) {
  uint64_t weight = stack_profile_weight(&view->stacks, row);
  struct frame_walk walk = frame_walk_start(&view->names, view->stacks.rows.items[row].stack);
  const struct named_frame *frame = frame_walk_next(&walk);
  if (!frame)
    frame = &view->names.unknown;
  functions[frame->name].self = add_saturating(functions[frame->name].self, weight);
  for (; frame; frame = frame_walk_next(&walk))
    count_in_function(&functions[frame->name], frame, row, weight);
}

/* Equal names are one pointer. */
static void add_share(cpu_share_list *shares, struct interner *keys, const char *name,
                      uint64_t weight) {
  vec_reserve(shares, 1);
  uint32_t number = interner_add(keys, (const void *)&name, sizeof name);
  if (number == shares->count)
    shares->items[shares->count++] = (struct cpu_share){.name = name};
  shares->items[number].weight = add_saturating(shares->items[number].weight, weight);
}

static const char *leaf_module(const struct cpu_view *view, struct stack stack) {
  const struct location *locations = view->stacks.code->locations.items;
  uint32_t module = stack.depth ? locations[stack.locations[stack.depth - 1]].module : NO_INDEX;
  return module == NO_INDEX ? view->names.list.items[view->names.unknown.name].full
                            : view->names.module_paths[module];
}

static void sum_rows(struct cpu_report *report, const bool *selected) {
  const struct cpu_view *view = report->view;
  const struct stack_names *names = &view->names;
  struct cpu_function *functions = memory_zeroed(names->list.count, sizeof *functions);
  struct interner thread_keys = {0};
  struct interner module_keys = {0};
  for (size_t row = 0; row < view->stacks.rows.count; row++) {
    uint64_t weight = stack_profile_weight(&view->stacks, row);
    report->whole = add_saturating(report->whole, weight);
    if (!selected[row])
      continue;
    report->total = add_saturating(report->total, weight);
    count_row(view, row, functions);
    uint32_t thread = names->labels[row] == NO_INDEX ? names->unknown.name : names->labels[row];
    add_share(&report->threads, &thread_keys, names->list.items[thread].full, weight);
    add_share(&report->modules, &module_keys, leaf_module(view, view->stacks.rows.items[row].stack),
              weight);
  }
  for (size_t i = 0; i < names->list.count; i++)
    if (functions[i].last_row)
      vec_push(&report->functions, functions[i]);
  interner_deinit(&thread_keys);
  interner_deinit(&module_keys);
  free(functions);
}

static int compare_by_total(const void *first, const void *second) {
  const struct cpu_function *a = first;
  const struct cpu_function *b = second;
  int order = COMPARE(b->total, a->total);
  return order ? order : COMPARE(a->frame.name, b->frame.name);
}

static int compare_by_self(const void *first, const void *second) {
  const struct cpu_function *a = first;
  const struct cpu_function *b = second;
  int order = COMPARE(b->self, a->self);
  return order ? order : compare_by_total(a, b);
}

static int compare_shares(const void *first, const void *second) {
  const struct cpu_share *a = first;
  const struct cpu_share *b = second;
  int order = COMPARE(b->weight, a->weight);
  return order ? order : strcmp(a->name, b->name);
}

struct error *cpu_report_init(struct cpu_report *report, const struct cpu_view *view,
                              const struct session *session, const struct report_options *options) {
  *report = (struct cpu_report){
      .view = view,
      .options = options,
      .order = options->order == ORDER_DEFAULT ? ORDER_SELF : options->order,
      .lost = session->stats.samples_lost,
  };
  bool *selected;
  struct error *err = focus_rows(options->focus, &view->stacks, &view->names, &selected);
  if (!err) {
    sum_rows(report, selected);
    vec_sort(&report->functions, report->order == ORDER_SELF ? compare_by_self : compare_by_total);
    vec_sort(&report->threads, compare_shares);
    vec_sort(&report->modules, compare_shares);
  }
  free(selected);
  return err;
}

void cpu_report_deinit(struct cpu_report *report) {
  vec_deinit(&report->functions);
  vec_deinit(&report->threads);
  vec_deinit(&report->modules);
}
