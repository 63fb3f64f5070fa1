#include "converter/views/heap_view.h"

#include "converter/heap/load.h"
#include "converter/heap/reduce.h"
#include "converter/views/naming.h"

#define VIEW_SCHEMA                                                                                \
  (HEAP_SCHEMA_CLANG | HEAP_FIELD_BIT(HEAP_TOTAL_ACCESS_COUNT) |                                   \
   HEAP_FIELD_BIT(HEAP_DEALLOC_TIMESTAMP))

const struct outcome_name outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_COLD] = {"cold", "cold"},
    [OUTCOME_NOT_COLD] = {"notcold", "not cold"},
    [OUTCOME_HOT] = {"hot", "hot"},
    [OUTCOME_DROPPED] = {"dropped", "dropped"},
};

static const struct {
  struct measure measure;
  enum heap_field field;
} heap_measures[] = {
    {{"alloc_objects", "count"}, HEAP_ALLOC_COUNT},
    {{"alloc_space", "bytes"}, HEAP_TOTAL_SIZE},
    {{"accesses", "count"}, HEAP_TOTAL_ACCESS_COUNT},
    {{"lifetime", "milliseconds"}, HEAP_TOTAL_LIFETIME},
};

enum style outcome_style(enum outcome outcome) {
  static const enum style styles[OUTCOME_COUNT] = {
      [OUTCOME_COLD] = STYLE_BLUE, [OUTCOME_HOT] = STYLE_RED, [OUTCOME_DROPPED] = STYLE_FAINT};
  return styles[outcome];
}

void tally_context(struct tally *tally, const struct heap_contexts *contexts, size_t index) {
  tally->contexts++;
  tally->allocations =
      add_saturating(tally->allocations, heap_context_value(contexts, index, HEAP_ALLOC_COUNT));
  tally->bytes = add_saturating(tally->bytes, heap_context_value(contexts, index, HEAP_TOTAL_SIZE));
}

struct verdict verdict_of(const struct heap_contexts *contexts, size_t index,
                          const struct heap_thresholds *thresholds) {
  static const enum outcome outcomes[] = {
      [HEAP_COLD] = OUTCOME_COLD, [HEAP_NOT_COLD] = OUTCOME_NOT_COLD, [HEAP_HOT] = OUTCOME_HOT};
  struct heap_block block;
  heap_context_block(contexts, index, &block);
  return (struct verdict){outcomes[heap_classify(&block, thresholds)],
                          heap_average_lifetime(&block), heap_average_density(&block)};
}

static void merge_equal_contexts(struct heap_view *view, const struct session *session) {
  size_t count = view->contexts.list.count;
  uint32_t *moved_to = memory_array(count, sizeof *moved_to);
  heap_contexts_merge(&view->contexts, &session->code, session->job->threads, moved_to);
  uint32_t *reduced_index = memory_array(view->contexts.list.count, sizeof *reduced_index);
  for (size_t i = 0; i < count; i++)
    if (moved_to[i] != NO_INDEX)
      reduced_index[moved_to[i]] = view->reduced_index[i];
  free(view->reduced_index);
  view->reduced_index = reduced_index;
  free(moved_to);
}

static void judge_contexts(struct heap_view *view, const struct heap_thresholds *thresholds) {
  size_t count = view->contexts.list.count;
  view->verdicts = memory_array(count, sizeof *view->verdicts);
  for (size_t i = 0; i < count; i++) {
    if (view->reduced_index[i] != NO_INDEX) {
      view->verdicts[i] = verdict_of(&view->reduced.contexts, view->reduced_index[i], thresholds);
    } else {
      view->verdicts[i] = verdict_of(&view->contexts, i, thresholds);
      view->verdicts[i].outcome = OUTCOME_DROPPED;
    }
  }
}

static void list_stacks(struct heap_view *view, const struct code_table *code) {
  struct stack_profile *stacks = &view->stacks;
  stacks->code = code;
  stacks->label_key = "class";
  enum heap_field fields[COUNT_OF(heap_measures)];
  for (size_t i = 0; i < COUNT_OF(heap_measures); i++) {
    enum heap_field field = heap_measures[i].field;
    if (!((view->reduced.recorded | HEAP_SCHEMA_CLANG) & HEAP_FIELD_BIT(field)))
      continue;
    if (field == HEAP_TOTAL_SIZE)
      stacks->default_measure = stacks->measure_count;
    fields[stacks->measure_count] = field;
    stacks->measures[stacks->measure_count++] = heap_measures[i].measure;
  }
  size_t count = view->contexts.list.count;
  struct stack_row *rows = vec_extend(&stacks->rows, count);
  uint64_t *values = vec_extend(&stacks->values, count * stacks->measure_count);
  for (size_t i = 0; i < count; i++) {
    rows[i] = (struct stack_row){heap_context_stack(&view->contexts, i),
                                 outcome_names[view->verdicts[i].outcome].key};
    for (unsigned j = 0; j < stacks->measure_count; j++)
      *values++ = heap_context_value(&view->contexts, i, fields[j]);
  }
}

struct error *heap_view_load(struct heap_view *view, struct session *session,
                             struct input_span inputs, bool keep_histograms) {
  *view = (struct heap_view){0};
  heap_profile_init(&view->reduced, &session->code, VIEW_SCHEMA, keep_histograms);
  uint64_t dumps_before = session->stats.dumps;
  struct error *err = heap_load(session, inputs, NULL, &view->reduced);
  if (err)
    return err;
  heap_contexts_init_copy(&view->contexts, &view->reduced.contexts);
  view->reduced_index = memory_array(view->contexts.list.count, sizeof *view->reduced_index);
  heap_reduce(session, &view->reduced, view->reduced_index);
  /* The stacks of a single dump are distinct already. */
  if (session->stats.dumps - dumps_before != 1 || inputs.count != 1)
    merge_equal_contexts(view, session);
  judge_contexts(view, &session->job->thresholds);
  list_stacks(view, &session->code);
  return stack_names_init(&view->names, session, &view->stacks);
}

void heap_view_deinit(struct heap_view *view) {
  stack_names_deinit(&view->names);
  stack_profile_deinit(&view->stacks);
  free(view->verdicts);
  free(view->reduced_index);
  heap_profile_deinit(&view->reduced);
  heap_contexts_deinit(&view->contexts);
}
