#include "converter/views/report.h"

#include "converter/json_values.h"
#include "converter/views/cpu_report.h"
#include "converter/views/heap_report.h"

const char *const report_order_names[] = {
    [ORDER_DEFAULT] = "",        [ORDER_BYTES] = "bytes",
    [ORDER_COUNT] = "count",     [ORDER_LIFETIME] = "lifetime",
    [ORDER_DENSITY] = "density", [ORDER_SELF] = "self",
    [ORDER_TOTAL] = "total",     NULL,
};

static struct error *report_heap(struct session *session, const struct report_options *options,
                                 struct screen *screen) {
  if (options->order >= ORDER_SELF)
    return error_create("--sort=%s is for perf.data; sort a heap profile by bytes, count, lifetime "
                        "or density",
                        report_order_names[options->order]);
  struct heap_view view;
  struct heap_report report = {0};
  struct error *err =
      heap_view_load(&view, session, job_inputs(session->job), options->with_contexts);
  if (!err)
    err = heap_report_init(&report, &view, session, options);
  if (!err && options->format == REPORT_JSON)
    json_print(heap_report_json(&report), screen->out);
  else if (!err)
    heap_report_print(&report, screen);
  heap_report_deinit(&report);
  heap_view_deinit(&view);
  return err;
}

static struct error *report_cpu(struct session *session, const struct report_options *options,
                                struct screen *screen) {
  if (options->order != ORDER_DEFAULT && options->order < ORDER_SELF)
    return error_create("--sort=%s is for heap profiles; sort perf.data by self or total",
                        report_order_names[options->order]);
  if (options->with_contexts)
    return error_create("--contexts is for heap profiles; for the stacks of perf.data, use "
                        "'profconv convert --format=folded'");
  struct cpu_view view;
  struct cpu_report report = {0};
  struct error *err = cpu_view_load(&view, session, job_inputs(session->job));
  if (!err)
    err = cpu_report_init(&report, &view, session, options);
  if (!err && options->format == REPORT_JSON)
    json_print(cpu_report_json(&report), screen->out);
  else if (!err)
    cpu_report_print(&report, screen);
  cpu_report_deinit(&report);
  cpu_view_deinit(&view);
  return err;
}

struct error *report_write(struct session *session, const struct report_options *options,
                           struct screen *screen) {
  enum profile_family family;
  struct error *err = session_family(session, job_inputs(session->job), &family);
  if (err)
    return err;
  return family == FAMILY_HEAP ? report_heap(session, options, screen)
                               : report_cpu(session, options, screen);
}
