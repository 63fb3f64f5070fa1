#include "converter/views/heap_diff.h"

#include "converter/heap/load.h"
#include "converter/heap/reduce.h"
#include "converter/views/frame_filter.h"
#include "converter/views/naming.h"

static void add_side(struct heap_diff *diff, const uint32_t *numbers, enum side side,
                     const struct frame_filter *focus, const struct heap_thresholds *thresholds) {
  const struct heap_contexts *contexts = &diff->sides[side].profile.contexts;
  for (size_t i = 0; i < contexts->list.count; i++) {
    struct stack stack = heap_context_stack(contexts, i);
    if (focus && !frame_filter_matches_stack(focus, stack))
      continue;
    struct diff_context *context = &diff->contexts.items[numbers[i]];
    context->stack = stack;
    enum outcome outcome = verdict_of(contexts, i, thresholds).outcome;
    /* Of two entries that disagree about one context, clang believes neither. */
    bool disputed = context->sides[side].present && context->sides[side].outcome != outcome;
    context->sides[side].present = true;
    context->sides[side].outcome = disputed ? OUTCOME_NOT_COLD : outcome;
    context->sides[side].bytes = add_saturating(context->sides[side].bytes,
                                                heap_context_value(contexts, i, HEAP_TOTAL_SIZE));
    tally_context(&diff->sides[side].total, contexts, i);
  }
}

static void note_change(struct change_list *list, const struct diff_context *context,
                        uint64_t bytes) {
  vec_push(&list->contexts, (struct changed_context){context, bytes});
  list->bytes = add_saturating(list->bytes, bytes);
}

static void compare_sides(struct heap_diff *diff, const struct diff_context *context) {
  if (!context->sides[SIDE_OLD].present && !context->sides[SIDE_NEW].present)
    return; /* It is outside the focus. */
  for (enum side side = 0; side < SIDE_COUNT; side++)
    if (context->sides[side].outcome == OUTCOME_COLD)
      diff->sides[side].cold_bytes =
          add_saturating(diff->sides[side].cold_bytes, context->sides[side].bytes);
  uint64_t before = context->sides[SIDE_OLD].bytes;
  uint64_t after = context->sides[SIDE_NEW].bytes;
  if (!context->sides[SIDE_OLD].present) {
    note_change(&diff->changes[CHANGE_APPEARED], context, after);
    return;
  }
  if (!context->sides[SIDE_NEW].present) {
    note_change(&diff->changes[CHANGE_VANISHED], context, before);
    return;
  }
  if (context->sides[SIDE_OLD].outcome != context->sides[SIDE_NEW].outcome)
    note_change(&diff->changes[CHANGE_CLASS], context, after);
  else
    diff->unchanged_bytes = add_saturating(diff->unchanged_bytes, after);
  if (after > before)
    note_change(&diff->changes[CHANGE_GREW], context, after - before);
  if (after < before)
    note_change(&diff->changes[CHANGE_SHRANK], context, before - after);
}

static int compare_changes(const void *first, const void *second) {
  const struct changed_context *a = first;
  const struct changed_context *b = second;
  int order = COMPARE(b->bytes, a->bytes);
  return order ? order : COMPARE(a->context, b->context);
}

static struct error *compare_profiles(struct heap_diff *diff, const struct session *session,
                                      const struct context_matches *matches) {
  const char *pattern = diff->options->focus;
  struct frame_filter focus = {0};
  struct error *err =
      pattern ? frame_filter_init(&focus, "--focus", pattern, &session->code, &diff->names) : NULL;
  if (!err) {
    memset(vec_extend(&diff->contexts, matches->count), 0,
           matches->count * sizeof *diff->contexts.items);
    for (enum side side = 0; side < SIDE_COUNT; side++)
      add_side(diff, matches->numbers[side], side, pattern ? &focus : NULL,
               &session->job->thresholds);
    for (size_t i = 0; i < diff->contexts.count; i++)
      compare_sides(diff, &diff->contexts.items[i]);
    for (enum change change = 0; change < CHANGE_COUNT; change++)
      vec_sort(&diff->changes[change].contexts, compare_changes);
  }
  frame_filter_deinit(&focus);
  return err;
}

static struct error *load_side(struct diff_side *side, struct session *session,
                               struct input_span inputs) {
  struct error *err = heap_load_part(session, inputs, NULL, &side->profile);
  if (err)
    return err;
  uint64_t dropped_before = session->stats.dropped.bytes;
  err = heap_reduce_usable(session, inputs, &side->profile);
  side->dropped_bytes = session->stats.dropped.bytes - dropped_before;
  return err;
}

struct error *heap_diff_init(struct heap_diff *diff, struct session *session,
                             const struct input_span inputs[SIDE_COUNT],
                             const struct report_options *options) {
  *diff = (struct heap_diff){.options = options};
  for (enum side side = 0; side < SIDE_COUNT; side++)
    heap_profile_init(&diff->sides[side].profile, &session->code, HEAP_SCHEMA_CLANG, false);
  struct error *err = NULL;
  for (enum side side = 0; !err && side < SIDE_COUNT; side++)
    err = load_side(&diff->sides[side], session, inputs[side]);
  if (!err)
    err = heap_check_binaries(session);
  if (err)
    return err;

  struct context_matches matches;
  context_matches_init(&matches, &diff->sides[SIDE_OLD].profile, &diff->sides[SIDE_NEW].profile,
                       &session->code, session->job->threads);
  err = stack_names_init(&diff->names, session, NULL);
  if (!err)
    err =
        site_finder_init(&diff->sites, &session->code, &diff->names, session->job->view.look_past);
  if (!err)
    err = compare_profiles(diff, session, &matches);
  context_matches_deinit(&matches);
  return err;
}

void heap_diff_deinit(struct heap_diff *diff) {
  for (enum change change = 0; change < CHANGE_COUNT; change++)
    vec_deinit(&diff->changes[change].contexts);
  vec_deinit(&diff->contexts);
  site_finder_deinit(&diff->sites);
  stack_names_deinit(&diff->names);
  for (enum side side = 0; side < SIDE_COUNT; side++)
    heap_profile_deinit(&diff->sides[side].profile);
}

double heap_diff_unchanged_percent(const struct heap_diff *diff) {
  uint64_t total = diff->sides[SIDE_NEW].total.bytes;
  if (total == 0)
    return 0;
  return diff->unchanged_bytes == total ? 100 : 100 * (double)diff->unchanged_bytes / (double)total;
}
