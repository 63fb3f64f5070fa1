#include "converter/views/heap_report.h"

#include "converter/views/view_json.h"

#include <math.h>

static json_t *average_json(double value) {
  return json_real(isfinite(value) ? value : 0);
}

static json_t *add_averages(json_t *object, double lifetime, double density) {
  json_object_set_new(object, "lifetime_ms", average_json(lifetime));
  json_object_set_new(object, "access_density", average_json(density));
  return object;
}

static json_t *add_sums(json_t *object, const struct heap_sums *sums) {
  return add_averages(json_add_tally(object, &sums->tally), heap_sums_average(sums, sums->lifetime),
                      heap_sums_average(sums, sums->density));
}

static json_t *context_json(const struct heap_view *view, struct json_stacks *stacks,
                            const struct site_context *context) {
  struct verdict verdict = view->verdicts[context->row];
  json_t *object = json_pack("{ss}", "class", outcome_names[verdict.outcome].key);
  add_sums(object, &context->sums);
  if (verdict.outcome != OUTCOME_DROPPED)
    json_object_set_new(object, "classified_by",
                        add_averages(json_object(), verdict.lifetime, verdict.density));
  if (context->histogram.count) {
    json_t *cells = json_array();
    for (uint32_t i = 0; i < context->histogram.count; i++)
      json_array_append_new(cells, json_count(context->histogram.cells[i]));
    json_object_set_new(object, "histogram", cells);
  }
  json_object_set_new(object, "frames",
                      json_stack(stacks, view->stacks.rows.items[context->row].stack));
  return object;
}

static json_t *site_json(const struct heap_report *report, const struct heap_site *site) {
  json_t *object = json_add_frame(json_object(), &report->view->names, site->frame);
  json_object_set_new(object, "class", json_string(heap_site_class(site).key));
  json_object_set_new(object, "needs_cloning", json_boolean(site->needs_cloning));
  add_sums(object, &site->sums);
  json_t *bytes = json_object();
  for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    json_object_set_new(bytes, outcome_names[outcome].key,
                        json_count(site->by_outcome[outcome].bytes));
  json_object_set_new(object, "bytes_by_class", bytes);
  return object;
}

static json_t *sites_json(const struct heap_report *report) {
  const struct report_options *options = report->options;
  struct json_stacks stacks = {.code = report->view->stacks.code, .names = &report->view->names};
  json_t *sites = json_array();
  for (size_t i = 0; i < within_limit(report->sites.count, options->top); i++) {
    const struct heap_site *site = &report->sites.items[i];
    json_t *object = site_json(report, site);
    if (options->with_contexts) {
      json_t *contexts = json_array();
      for (size_t j = 0; j < within_limit(site->contexts.count, options->context_limit); j++)
        json_array_append_new(contexts,
                              context_json(report->view, &stacks, &site->contexts.items[j]));
      json_object_set_new(object, "top_contexts", contexts);
    }
    json_array_append_new(sites, object);
  }
  json_stacks_deinit(&stacks);
  return sites;
}

static json_t *cloned_json(const struct heap_report *report) {
  json_t *sites = json_array();
  for (size_t i = 0; i < within_limit(report->cloned.count, report->options->top); i++)
    json_array_append_new(sites, site_json(report, report->cloned.items[i]));
  return sites;
}

static json_t *classes_json(const struct heap_report *report) {
  json_t *classes = json_object();
  for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    json_object_set_new(classes, outcome_names[outcome].key,
                        json_add_tally(json_object(), &report->by_outcome[outcome]));
  return classes;
}

static json_t *drops_json(const struct heap_report *report) {
  json_t *drops = json_array();
  for (size_t i = 0; i < report->drops.count; i++) {
    const struct drop_reason *drop = &report->drops.items[i];
    const char *module =
        drop->module == NO_INDEX ? NULL : report->view->names.module_paths[drop->module];
    json_t *object = json_pack("{ssssso}", "reason", location_state_key(drop->state), "text",
                               drop_reason_text(drop), "module", json_text(module));
    json_array_append_new(drops, json_add_tally(object, &drop->tally));
  }
  return drops;
}

static json_t *thresholds_json(const struct heap_thresholds *thresholds) {
  return json_pack("{sososbso}", "cold_lifetime_s", json_count(thresholds->cold_lifetime),
                   "cold_density", average_json(thresholds->cold_density), "use_hot_hints",
                   thresholds->use_hot_hints, "hot_density", json_count(thresholds->hot_density));
}

json_t *heap_report_json(const struct heap_report *report) {
  json_t *notes = json_array();
  for (size_t i = 0; i < report->notes.count; i++)
    json_array_append_new(notes, json_text(report->notes.items[i]));

  json_t *root = json_pack("{ss}", "kind", "heap");
  json_object_set_new(root, "program",
                      json_program(report->view->stacks.code, &report->view->names));
  json_object_set_new(root, "thresholds", thresholds_json(&report->thresholds));
  json_object_set_new(root, "total", json_add_tally(json_object(), &report->total));
  if (report->options->focus)
    json_object_set_new(root, "total_without_focus", json_add_tally(json_object(), &report->whole));
  json_object_set_new(root, "classes", classes_json(report));
  json_object_set_new(root, "dropped", drops_json(report));
  json_object_set_new(root, "unhinted_cold_bytes", json_count(report->unhinted_cold_bytes));
  json_object_set_new(root, "notes", notes);
  json_object_set_new(root, "site_count", json_count(report->sites.count));
  json_object_set_new(root, "sites", sites_json(report));
  json_object_set_new(root, "cloning_site_count", json_count(report->cloned.count));
  json_object_set_new(root, "cloning_sites", cloned_json(report));
  return root;
}
