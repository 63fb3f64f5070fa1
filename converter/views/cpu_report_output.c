/* A CPU report as text and as JSON. */
#include "converter/views/cpu_report.h"

#include "converter/views/figures.h"
#include "converter/views/naming.h"
#include "converter/views/view_json.h"

enum { SHARES_SHOWN = 3 };

static void print_shares(const struct cpu_report *report, struct screen *screen,
                         const cpu_share_list *shares, const char *title, bool are_paths) {
  size_t shown = shares->count > SHARES_SHOWN + 1 ? SHARES_SHOWN : shares->count;
  uint64_t rest = report->total;
  for (size_t i = 0; i < MIN(shares->count, shown + 1); i++) {
    const struct cpu_share *share = &shares->items[i];
    screen_indent(screen, 2);
    screen_cell(screen, STYLE_PLAIN, -8, i == 0 ? title : "");
    screen_cell(screen, STYLE_PLAIN, 6,
                share_figure(i < shown ? share->weight : rest, report->total).text);
    if (i < shown)
      screen_text(screen, STYLE_PLAIN, " %s", are_paths ? base_name(share->name) : share->name);
    else
      screen_text(screen, STYLE_FAINT, " %zu more", shares->count - shown);
    screen_end_line(screen);
    rest -= MIN(rest, share->weight);
  }
}

static void print_functions(const struct cpu_report *report, struct screen *screen) {
  size_t shown = within_limit(report->functions.count, report->options->top);
  screen_cell(screen, STYLE_BOLD, 8, "SAMPLES");
  screen_cell(screen, STYLE_BOLD, 6, "SELF");
  screen_cell(screen, STYLE_BOLD, 6, "TOTAL");
  screen_text(screen, STYLE_BOLD, "FUNCTION (top %zu by %s)", shown,
              report_order_names[report->order]);
  screen_end_line(screen);
  for (size_t i = 0; i < shown; i++) {
    const struct cpu_function *function = &report->functions.items[i];
    uint64_t samples = report->order == ORDER_SELF ? function->self : function->total;
    screen_cell(screen, STYLE_PLAIN, 8, count_figure(samples).text);
    screen_cell(screen, STYLE_PLAIN, 6, share_figure(function->self, report->total).text);
    screen_cell(screen, STYLE_PLAIN, 6, share_figure(function->total, report->total).text);
    screen_frame(screen, &report->view->names, &function->frame);
    screen_end_line(screen);
  }
}

void cpu_report_print(const struct cpu_report *report, struct screen *screen) {
  screen_paragraph(screen, STYLE_BOLD, "%s sample%s in %s function%s",
                   exact_figure(report->total).text, plural(report->total),
                   exact_figure(report->functions.count).text, plural(report->functions.count));
  if (report->options->focus)
    screen_paragraph(screen, STYLE_PLAIN, "The focus holds %s of the profile's %s.",
                     share_figure(report->total, report->whole).text,
                     exact_figure(report->whole).text);
  if (report->lost)
    screen_paragraph(screen, STYLE_YELLOW, "Lost while recording: %s more.",
                     exact_figure(report->lost).text);
  print_shares(report, screen, &report->threads, "threads", false);
  print_shares(report, screen, &report->modules, "modules", true);
  if (report->functions.count > 0) {
    screen_end_line(screen);
    print_functions(report, screen);
  }
}

static json_t *shares_json(const cpu_share_list *shares) {
  json_t *list = json_array();
  for (size_t i = 0; i < shares->count; i++)
    json_array_append_new(list, json_pack("{soso}", "name", json_text(shares->items[i].name),
                                          "total", json_count(shares->items[i].weight)));
  return list;
}

json_t *cpu_report_json(const struct cpu_report *report) {
  const struct cpu_view *view = report->view;
  json_t *functions = json_array();
  for (size_t i = 0; i < within_limit(report->functions.count, report->options->top); i++) {
    const struct cpu_function *function = &report->functions.items[i];
    json_t *object = json_add_frame(json_object(), &view->names, &function->frame);
    json_object_set_new(object, "self", json_count(function->self));
    json_object_set_new(object, "total", json_count(function->total));
    json_array_append_new(functions, object);
  }
  json_t *root = json_pack("{ss}", "kind", "cpu");
  json_object_set_new(root, "program", json_program(view->stacks.code, &view->names));
  json_object_set_new(root, "total", json_count(report->total));
  if (report->options->focus)
    json_object_set_new(root, "total_without_focus", json_count(report->whole));
  json_object_set_new(root, "lost_samples", json_count(report->lost));
  json_object_set_new(root, "threads", shares_json(&report->threads));
  json_object_set_new(root, "modules", shares_json(&report->modules));
  json_object_set_new(root, "function_count", json_count(report->functions.count));
  json_object_set_new(root, "functions", functions);
  return root;
}
