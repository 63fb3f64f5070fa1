#include "converter/views/heap_report.h"

#include "converter/views/figures.h"
#include "converter/views/naming.h"

enum {
  DROPS_SHOWN = 3,
  CONTEXT_INDENT = 4,
  REMARK_INDENT = 6,
  FRAME_INDENT = 8,
  CELLS_AS_NUMBERS = 12
};
enum { HISTOGRAM_WIDTH = 64, HISTOGRAM_CELL_BYTES = 8 };

static void print_totals(const struct heap_report *report, struct screen *screen) {
  const struct tally *total = &report->total;
  screen_paragraph(screen, STYLE_BOLD, "%s in %s allocation%s, from %s context%s at %s site%s",
                   bytes_figure(total->bytes).text, exact_figure(total->allocations).text,
                   plural(total->allocations), exact_figure(total->contexts).text,
                   plural(total->contexts), exact_figure(report->sites.count).text,
                   plural(report->sites.count));
  if (report->options->focus)
    screen_paragraph(screen, STYLE_PLAIN, "The focus holds %s of the profile's %s.",
                     share_figure(total->bytes, report->whole.bytes).text,
                     bytes_figure(report->whole.bytes).text);
}

static void print_share(struct screen *screen, enum style style, const char *label, uint64_t bytes,
                        uint64_t whole) {
  screen_indent(screen, 2);
  screen_cell(screen, style, -8, label);
  screen_cell(screen, style, 9, bytes_figure(bytes).text);
  screen_cell(screen, style, 6, share_figure(bytes, whole).text);
  screen_indent(screen, 1);
}

static void print_drops(const struct heap_report *report, struct screen *screen) {
  /* A last line for a single reason might as well name it. */
  size_t shown = report->drops.count > DROPS_SHOWN + 1 ? DROPS_SHOWN : report->drops.count;
  uint64_t rest = report->by_outcome[OUTCOME_DROPPED].bytes;
  for (size_t i = 0; i < shown; i++) {
    const struct drop_reason *drop = &report->drops.items[i];
    rest -= MIN(rest, drop->tally.bytes);
    if (report->drops.count > 1)
      print_share(screen, STYLE_FAINT, "", drop->tally.bytes, report->total.bytes);
    if (drop->module != NO_INDEX) {
      screen_text(screen, STYLE_FAINT, "in %s,",
                  base_name(report->view->names.module_paths[drop->module]));
      screen_indent(screen, 1);
    }
    screen_text(screen, STYLE_FAINT, "%s", drop_reason_text(drop));
    screen_end_line(screen);
  }
  if (shown < report->drops.count) {
    print_share(screen, STYLE_FAINT, "", rest, report->total.bytes);
    screen_text(screen, STYLE_FAINT, "in %zu more modules", report->drops.count - shown);
    screen_end_line(screen);
  }
}

static void print_outcomes(const struct heap_report *report, struct screen *screen) {
  for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
    uint64_t bytes = report->by_outcome[outcome].bytes;
    enum style style = outcome_style(outcome);
    print_share(screen, style, outcome_names[outcome].text, bytes, report->total.bytes);
    if (outcome == OUTCOME_DROPPED && report->drops.count == 1)
      break; /* The reason ends this line. */
    if (outcome == OUTCOME_HOT && !report->thresholds.use_hot_hints)
      screen_text(screen, STYLE_FAINT, "only with -memprof-use-hot-hints");
    else
      screen_bar(screen, style, bytes, report->total.bytes);
    screen_end_line(screen);
  }
  print_drops(report, screen);
}

enum column { COLUMN_BYTES, COLUMN_SHARE, COLUMN_COUNT, COLUMN_LIFETIME, COLUMN_DENSITY };

/* A narrow screen keeps its room for the names. The column of the order always stays. */
static const struct {
  const char *title;
  int width;
  unsigned least_screen_width;
  enum report_order order;
} columns[] = {
    [COLUMN_BYTES] = {"BYTES", 9, 0, ORDER_BYTES},
    [COLUMN_SHARE] = {"SHARE", 6, 96, ORDER_DEFAULT},
    [COLUMN_COUNT] = {"COUNT", 5, 64, ORDER_COUNT},
    [COLUMN_LIFETIME] = {"LIFE", 6, 72, ORDER_LIFETIME},
    [COLUMN_DENSITY] = {"DENSITY", 7, 80, ORDER_DENSITY},
};

static bool column_shown(const struct heap_report *report, const struct screen *screen, size_t i) {
  return screen->width == 0 || screen->width >= columns[i].least_screen_width ||
         columns[i].order == report->order;
}

static enum style site_style(const struct heap_site *site) {
  for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    if (heap_site_class(site).key == outcome_names[outcome].key)
      return outcome_style(outcome);
  return STYLE_YELLOW;
}

static void print_site(const struct heap_report *report, struct screen *screen,
                       const struct heap_site *site) {
  const struct heap_sums *sums = &site->sums;
  const struct figure cells[COUNT_OF(columns)] = {
      [COLUMN_BYTES] = bytes_figure(sums->tally.bytes),
      [COLUMN_SHARE] = share_figure(sums->tally.bytes, report->total.bytes),
      [COLUMN_COUNT] = count_figure(sums->tally.allocations),
      [COLUMN_LIFETIME] = duration_figure(heap_sums_average(sums, sums->lifetime)),
      [COLUMN_DENSITY] = density_figure(heap_sums_average(sums, sums->density)),
  };
  for (size_t i = 0; i < COUNT_OF(columns); i++)
    if (column_shown(report, screen, i))
      screen_cell(screen, STYLE_PLAIN, columns[i].width, cells[i].text);
  screen_cell(screen, site_style(site), -8, heap_site_class(site).text);
  screen_frame(screen, &report->view->names, site->frame);
  screen_end_line(screen);
}

/* Each character stands for the most accessed cell of its part of the block. */
static void print_histogram_shape(struct screen *screen, struct heap_histogram histogram) {
  static const char ramp[] = "_.:-=+*#%@";
  size_t width = MAX(MIN(screen_room(screen), HISTOGRAM_WIDTH), 1);
  size_t step = howmany((size_t)histogram.count, width);
  uint64_t peaks[HISTOGRAM_WIDTH] = {0};
  uint64_t highest = 1;
  for (size_t i = 0; i < histogram.count; i++) {
    peaks[i / step] = MAX(peaks[i / step], histogram.cells[i]);
    highest = MAX(highest, histogram.cells[i]);
  }
  for (size_t i = 0; i * step < histogram.count; i++)
    screen_text(screen, STYLE_PLAIN, "%c",
                ramp[howmany((uint128)peaks[i] * (strlen(ramp) - 1), highest)]);
  screen_end_line(screen);
  screen_indent(screen, REMARK_INDENT);
  screen_paragraph(screen, STYLE_FAINT, "(%zu bytes a character; _ is untouched, @ is %s)",
                   step * HISTOGRAM_CELL_BYTES, exact_figure(highest).text);
}

static void print_histogram(struct screen *screen, struct heap_histogram histogram) {
  screen_indent(screen, REMARK_INDENT);
  screen_text(screen, STYLE_PLAIN, "access histogram: ");
  if (histogram.count > CELLS_AS_NUMBERS) {
    print_histogram_shape(screen, histogram);
    return;
  }
  char text[CELLS_AS_NUMBERS * sizeof(struct figure)];
  char *end = text;
  for (uint32_t i = 0; i < histogram.count; i++)
    end = stpcpy(stpcpy(end, count_figure(histogram.cells[i]).text), " ");
  screen_paragraph(screen, STYLE_PLAIN, "%s(per %d bytes)", text, HISTOGRAM_CELL_BYTES);
}

static void print_context(const struct heap_view *view, struct screen *screen,
                          const struct site_context *context) {
  const struct heap_sums *sums = &context->sums;
  struct verdict verdict = view->verdicts[context->row];
  screen_indent(screen, CONTEXT_INDENT);
  screen_paragraph(screen, outcome_style(verdict.outcome),
                   "%s: %s in %s allocation%s, lifetime %s, density %s",
                   outcome_names[verdict.outcome].text, bytes_figure(sums->tally.bytes).text,
                   exact_figure(sums->tally.allocations).text, plural(sums->tally.allocations),
                   duration_figure(heap_sums_average(sums, sums->lifetime)).text,
                   density_figure(heap_sums_average(sums, sums->density)).text);
  uint32_t reduced = view->reduced_index[context->row];
  if (reduced != NO_INDEX && heap_context_value(&view->reduced.contexts, reduced,
                                                HEAP_ALLOC_COUNT) > sums->tally.allocations) {
    screen_indent(screen, REMARK_INDENT);
    screen_paragraph(screen, STYLE_FAINT,
                     "clang sees it merged with others: lifetime %s, density %s",
                     duration_figure(verdict.lifetime).text, density_figure(verdict.density).text);
  }
  if (context->histogram.count)
    print_histogram(screen, context->histogram);
  screen_stack(screen, &view->names, view->stacks.rows.items[context->row].stack, FRAME_INDENT);
}

static void print_contexts(const struct heap_report *report, struct screen *screen,
                           const struct heap_site *site) {
  size_t shown = within_limit(site->contexts.count, report->options->context_limit);
  uint64_t rest = site->sums.tally.bytes;
  for (size_t i = 0; i < shown; i++) {
    print_context(report->view, screen, &site->contexts.items[i]);
    rest -= MIN(rest, site->contexts.items[i].sums.tally.bytes);
  }
  size_t hidden = site->contexts.count - shown;
  if (hidden > 0) {
    screen_indent(screen, CONTEXT_INDENT);
    screen_paragraph(screen, STYLE_FAINT, "and %s in %s more context%s", bytes_figure(rest).text,
                     exact_figure(hidden).text, plural(hidden));
  }
}

static void print_sites(const struct heap_report *report, struct screen *screen) {
  size_t shown = within_limit(report->sites.count, report->options->top);
  for (size_t i = 0; i < COUNT_OF(columns); i++)
    if (column_shown(report, screen, i))
      screen_cell(screen, STYLE_BOLD, columns[i].width, columns[i].title);
  screen_cell(screen, STYLE_BOLD, -8, "CLASS");
  screen_text(screen, STYLE_BOLD, "SITE (top %zu by %s)", shown, report_order_names[report->order]);
  screen_end_line(screen);
  for (size_t i = 0; i < shown; i++) {
    if (i > 0 && report->options->with_contexts)
      screen_end_line(screen);
    print_site(report, screen, &report->sites.items[i]);
    print_contexts(report, screen, &report->sites.items[i]);
  }
}

static void print_cloning(const struct heap_report *report, struct screen *screen) {
  size_t count = report->cloned.count;
  if (count == 0) {
    screen_paragraph(screen, STYLE_PLAIN, "No site needs cloning.");
    return;
  }
  screen_paragraph(screen, STYLE_PLAIN,
                   "Contexts disagree at %s site%s, which need%s cloning for a cold hint:",
                   exact_figure(count).text, plural(count), count == 1 ? "s" : "");
  size_t shown = within_limit(count, howmany(report->options->top, 2));
  screen_cell(screen, STYLE_BOLD, 9, "COLD");
  screen_cell(screen, STYLE_BOLD, 9, "NOT COLD");
  screen_text(screen, STYLE_BOLD, "SITE (top %zu by cold bytes)", shown);
  screen_end_line(screen);
  for (size_t i = 0; i < shown; i++) {
    const struct heap_site *site = report->cloned.items[i];
    const struct tally *parts = site->by_outcome;
    uint64_t warm = add_saturating(parts[OUTCOME_NOT_COLD].bytes, parts[OUTCOME_HOT].bytes);
    bool only_cold = !parts[OUTCOME_NOT_COLD].contexts && !parts[OUTCOME_HOT].contexts;
    screen_cell(screen, STYLE_BLUE, 9, bytes_figure(parts[OUTCOME_COLD].bytes).text);
    screen_cell(screen, STYLE_PLAIN, 9, only_cold ? "elsewhere" : bytes_figure(warm).text);
    screen_frame(screen, &report->view->names, site->frame);
    screen_end_line(screen);
  }
}

void heap_report_print(const struct heap_report *report, struct screen *screen) {
  print_totals(report, screen);
  print_outcomes(report, screen);
  if (report->sites.count > 0) {
    screen_end_line(screen);
    print_sites(report, screen);
  }
  if (report->by_outcome[OUTCOME_COLD].contexts > 0) {
    screen_end_line(screen);
    print_cloning(report, screen);
  }
  if (report->notes.count > 0)
    screen_end_line(screen);
  for (size_t i = 0; i < report->notes.count; i++)
    screen_paragraph(screen, STYLE_YELLOW, "%s", report->notes.items[i]);
}
