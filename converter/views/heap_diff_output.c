/* A diff as text and as JSON. */
#include "converter/views/heap_diff.h"

#include "converter/views/figures.h"
#include "converter/views/view_json.h"

enum { CALLER_INDENT = 6, CALLERS_SHOWN = 6 };

static const char *const side_keys[SIDE_COUNT] = {[SIDE_OLD] = "old", [SIDE_NEW] = "new"};

static const struct {
  const char *key, *title;
} change_names[CHANGE_COUNT] = {
    [CHANGE_CLASS] = {"changed_class", "Changed class"},
    [CHANGE_APPEARED] = {"appeared", "Appeared"},
    [CHANGE_VANISHED] = {"vanished", "Vanished"},
    [CHANGE_GREW] = {"grew", "Grew"},
    [CHANGE_SHRANK] = {"shrank", "Shrank"},
};

static void print_sides(const struct heap_diff *diff, struct screen *screen) {
  static const char *const titles[] = {"BYTES", "CONTEXTS", "COLD", "DROPPED"};
  screen_indent(screen, 6);
  for (size_t i = 0; i < COUNT_OF(titles); i++)
    screen_cell(screen, STYLE_BOLD, 9, titles[i]);
  screen_end_line(screen);
  for (enum side side = 0; side < SIDE_COUNT; side++) {
    const struct diff_side *of = &diff->sides[side];
    screen_cell(screen, STYLE_PLAIN, 5, side_keys[side]);
    screen_cell(screen, STYLE_PLAIN, 9, bytes_figure(of->total.bytes).text);
    screen_cell(screen, STYLE_PLAIN, 9, exact_figure(of->total.contexts).text);
    screen_cell(screen, STYLE_BLUE, 9, bytes_figure(of->cold_bytes).text);
    screen_cell(screen, STYLE_FAINT, 9, bytes_figure(of->dropped_bytes).text);
    screen_end_line(screen);
  }
}

/* Contexts of one site differ in their callers, so as many as fit go on a second line. */
static void print_callers(const struct heap_diff *diff, struct screen *screen, struct stack stack,
                          const struct named_frame *site) {
  struct frame_walk walk = frame_walk_start(&diff->names, stack);
  const struct named_frame *frame = frame_walk_next(&walk);
  while (frame && frame != site)
    frame = frame_walk_next(&walk);
  frame = frame_walk_next(&walk);
  if (!frame)
    return;
  screen_indent(screen, CALLER_INDENT);
  for (unsigned i = 0; frame && i < CALLERS_SHOWN; i++, frame = frame_walk_next(&walk))
    screen_text(screen, STYLE_FAINT, "%s %s", i ? " <" : "from",
                diff->names.list.items[frame->name].brief);
  screen_end_line(screen);
}

static void print_context(const struct heap_diff *diff, struct screen *screen,
                          const struct diff_context *context) {
  for (enum side side = 0; side < SIDE_COUNT; side++) {
    if (!context->sides[side].present)
      continue;
    enum outcome outcome = context->sides[side].outcome;
    if (screen->column > 0)
      screen_text(screen, STYLE_FAINT, "->");
    screen_cell(screen, STYLE_PLAIN, screen->column ? 9 : 10,
                bytes_figure(context->sides[side].bytes).text);
    screen_cell(screen, outcome_style(outcome), -8, outcome_names[outcome].text);
  }
  const struct named_frame *site = site_of(&diff->sites, context->stack);
  screen_frame(screen, &diff->names, site);
  screen_end_line(screen);
  if (diff->options->with_contexts)
    screen_stack(screen, &diff->names, context->stack, CALLER_INDENT);
  else
    print_callers(diff, screen, context->stack, site);
}

static bool print_change(const struct heap_diff *diff, struct screen *screen, enum change change) {
  const struct change_list *list = &diff->changes[change];
  size_t count = list->contexts.count;
  if (count == 0)
    return false;
  size_t shown = within_limit(count, diff->options->top);
  screen_end_line(screen);
  screen_text(screen, STYLE_BOLD, "%s: %s context%s, %s%s", change_names[change].title,
              exact_figure(count).text, plural(count), change >= CHANGE_GREW ? "by " : "",
              bytes_figure(list->bytes).text);
  if (shown < count)
    screen_text(screen, STYLE_FAINT, " (top %zu)", shown);
  screen_end_line(screen);
  for (size_t i = 0; i < shown; i++)
    print_context(diff, screen, list->contexts.items[i].context);
  return true;
}

void heap_diff_print(const struct heap_diff *diff, struct screen *screen) {
  uint64_t total = diff->sides[SIDE_NEW].total.bytes;
  screen_paragraph(screen, STYLE_BOLD, "The hint is unchanged for %s of the bytes (%s of %s)",
                   share_figure(diff->unchanged_bytes, total).text,
                   bytes_figure(diff->unchanged_bytes).text, bytes_figure(total).text);
  print_sides(diff, screen);
  bool differ = false;
  for (enum change change = 0; change < CHANGE_COUNT; change++)
    differ |= print_change(diff, screen, change);
  if (!differ) {
    screen_end_line(screen);
    screen_paragraph(screen, STYLE_PLAIN, "Both have the same contexts, sizes and classes.");
  }
}

static json_t *context_json(const struct heap_diff *diff, struct json_stacks *stacks,
                            const struct diff_context *context) {
  json_t *object =
      json_pack("{so}", "site",
                json_add_frame(json_object(), &diff->names, site_of(&diff->sites, context->stack)));
  for (enum side side = 0; side < SIDE_COUNT; side++) {
    json_t *facts = json_null();
    if (context->sides[side].present)
      facts = json_pack("{soss}", "bytes", json_count(context->sides[side].bytes), "class",
                        outcome_names[context->sides[side].outcome].key);
    json_object_set_new(object, side_keys[side], facts);
  }
  json_object_set_new(object, "frames", json_stack(stacks, context->stack));
  return object;
}

json_t *heap_diff_json(const struct heap_diff *diff) {
  json_t *root = json_pack("{sfso}", "unchanged_percent", heap_diff_unchanged_percent(diff),
                           "unchanged_bytes", json_count(diff->unchanged_bytes));
  for (enum side side = 0; side < SIDE_COUNT; side++) {
    const struct diff_side *of = &diff->sides[side];
    json_t *totals = json_add_tally(json_object(), &of->total);
    json_object_set_new(totals, "cold_bytes", json_count(of->cold_bytes));
    json_object_set_new(totals, "dropped_bytes", json_count(of->dropped_bytes));
    json_object_set_new(root, side_keys[side], totals);
  }
  struct json_stacks stacks = {.code = diff->sites.code, .names = &diff->names};
  for (enum change change = 0; change < CHANGE_COUNT; change++) {
    const struct change_list *list = &diff->changes[change];
    json_t *top = json_array();
    for (size_t i = 0; i < within_limit(list->contexts.count, diff->options->top); i++)
      json_array_append_new(top, context_json(diff, &stacks, list->contexts.items[i].context));
    json_object_set_new(root, change_names[change].key,
                        json_pack("{sososo}", "contexts", json_count(list->contexts.count), "bytes",
                                  json_count(list->bytes), "top", top));
  }
  json_stacks_deinit(&stacks);
  return root;
}
