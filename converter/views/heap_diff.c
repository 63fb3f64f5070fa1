#include "converter/views/heap_diff.h"

#include "converter/heap_load.h"
#include "converter/heap_reduce.h"
#include "converter/views/frame_filter.h"
#include "converter/views/naming.h"
#include "formats/model/stack_sort.h"

/* A stack's hash is a polynomial in its frames, so it does not depend on how they are grouped into
 * inline chains, and each chain still takes one step: hash * factor + term. */
struct hash_step {
  uint64_t factor, term;
};

#define HASH_BASE UINT64_C(0x9e3779b97f4a7c15)

struct matcher {
  const struct code_table *code;
  const struct stack_names *names;
  struct hash_step *steps; /* By location. */
  struct interner keys;    /* Numbered as the diff's contexts are. */
};

static struct hash_step *hash_locations(const struct code_table *code) {
  struct hash_step *steps = memory_array(code->locations.count, sizeof *steps);
  for (size_t i = 0; i < code->locations.count; i++) {
    const struct location *location = &code->locations.items[i];
    struct hash_step step = {.factor = 1};
    for (uint32_t j = location->frame_count; j-- > 0;) {
      const struct frame *frame = &location->frames[j];
      uint64_t position = (uint64_t)frame->line_offset << 32 | frame->column;
      step.factor *= HASH_BASE;
      step.term = (step.term * HASH_BASE) + (frame->guid ^ (position * HASH_BASE));
    }
    steps[i] = step;
  }
  return steps;
}

/* Null at the end. */
static const struct frame *next_frame(const struct code_table *code, struct frame_walk *walk) {
  if (!frame_walk_next(walk))
    return NULL;
  const struct location *location = &code->locations.items[walk->location];
  return &location->frames[location->frame_count - 1 - walk->current.count];
}

static bool same_frames(const struct matcher *matcher, struct stack first, struct stack second) {
  if (stack_compare(first, second) == 0)
    return true;
  struct frame_walk first_walk = frame_walk_start(matcher->names, first);
  struct frame_walk second_walk = frame_walk_start(matcher->names, second);
  for (;;) {
    const struct frame *a = next_frame(matcher->code, &first_walk);
    const struct frame *b = next_frame(matcher->code, &second_walk);
    if (!a || !b)
      return a == b;
    if (a->guid != b->guid || a->line_offset != b->line_offset || a->column != b->column)
      return false;
  }
}

static struct diff_context *context_of(struct heap_diff *diff, struct matcher *matcher,
                                       struct stack stack) {
  uint64_t key = 1;
  for (uint32_t i = 0; i < stack.depth; i++) {
    struct hash_step step = matcher->steps[stack.locations[i]];
    key = (key * step.factor) + step.term;
  }
  for (;; key++) {
    uint32_t number = interner_add(&matcher->keys, &key, sizeof key);
    if (number == diff->contexts.count) {
      vec_push(&diff->contexts, (struct diff_context){.stack = stack});
      return &diff->contexts.items[number];
    }
    if (same_frames(matcher, diff->contexts.items[number].stack, stack))
      return &diff->contexts.items[number];
  }
}

static void add_side(struct heap_diff *diff, struct matcher *matcher, enum side side,
                     const struct frame_filter *focus, const struct heap_thresholds *thresholds) {
  const struct heap_contexts *contexts = &diff->sides[side].profile.contexts;
  for (size_t i = 0; i < contexts->list.count; i++) {
    struct stack stack = heap_context_stack(contexts, i);
    if (focus && !frame_filter_matches_stack(focus, stack))
      continue;
    struct diff_context *context = context_of(diff, matcher, stack);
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

static struct error *match_contexts(struct heap_diff *diff, const struct session *session) {
  struct matcher matcher = {
      .code = &session->code, .names = &diff->names, .steps = hash_locations(&session->code)};
  const char *pattern = diff->options->focus;
  struct frame_filter focus = {0};
  struct error *err =
      pattern ? frame_filter_init(&focus, "--focus", pattern, &session->code, &diff->names) : NULL;
  if (!err) {
    add_side(diff, &matcher, SIDE_NEW, pattern ? &focus : NULL, &session->job->thresholds);
    add_side(diff, &matcher, SIDE_OLD, pattern ? &focus : NULL, &session->job->thresholds);
    for (size_t i = 0; i < diff->contexts.count; i++)
      compare_sides(diff, &diff->contexts.items[i]);
    for (enum change change = 0; change < CHANGE_COUNT; change++)
      vec_sort(&diff->changes[change].contexts, compare_changes);
  }
  frame_filter_deinit(&focus);
  interner_deinit(&matcher.keys);
  free(matcher.steps);
  return err;
}

/* A reduced profile numbers its chains for itself. This gives both sides the session's numbers. */
static void renumber_chains(struct heap_profile *profile, struct code_table *shared) {
  const struct code_table *own = profile->code;
  uint32_t *numbers = memory_array(own->locations.count, sizeof *numbers);
  for (size_t i = 0; i < own->locations.count; i++) {
    const struct location *chain = &own->locations.items[i];
    numbers[i] = location_is_owner(chain)
                     ? code_table_owner(shared, chain->addr)
                     : code_table_chain(shared, chain->frames, chain->frame_count);
  }
  struct heap_contexts *contexts = &profile->contexts;
  for (size_t i = 0; i < contexts->list.count; i++) {
    struct heap_context context = contexts->list.items[i];
    uint32_t *locations = contexts->locations.items + context.start;
    for (uint32_t j = 0; j < context.depth; j++)
      locations[j] = numbers[locations[j]];
  }
  free(numbers);
}

static struct error *load_side(struct diff_side *side, struct session *session,
                               struct input_span inputs) {
  struct error *err = heap_load_part(session, inputs, NULL, &side->profile);
  if (err)
    return err;
  uint64_t dropped_before = session->stats.dropped.bytes;
  err = heap_reduce_usable(session, inputs, &side->profile);
  renumber_chains(&side->profile, &session->code);
  side->dropped_bytes = session->stats.dropped.bytes - dropped_before;
  return err;
}

struct error *heap_diff_init(struct heap_diff *diff, struct session *session,
                             const struct input_span inputs[SIDE_COUNT],
                             const struct report_options *options) {
  *diff = (struct heap_diff){.options = options};
  for (enum side side = 0; side < SIDE_COUNT; side++)
    heap_profile_init(&diff->sides[side].profile, &session->code, HEAP_SCHEMA_CLANG, false);
  /* The new side goes first, so that frames of both are shown with today's lines. */
  struct error *err = load_side(&diff->sides[SIDE_NEW], session, inputs[SIDE_NEW]);
  if (!err)
    err = load_side(&diff->sides[SIDE_OLD], session, inputs[SIDE_OLD]);
  if (!err)
    err = heap_check_binaries(session);
  if (!err)
    err = stack_names_init(&diff->names, session, NULL);
  if (!err)
    err =
        site_finder_init(&diff->sites, &session->code, &diff->names, session->job->view.look_past);
  return err ? err : match_contexts(diff, session);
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
