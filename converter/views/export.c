#include "converter/views/export.h"

#include "converter/views/cpu_report.h"
#include "converter/views/heap_report.h"
#include "formats/folded/write.h"
#include "formats/html/write.h"
#include "formats/pprof/write.h"

#include <strings.h>

/* The page's table sums up the rest in one row. */
static const struct report_options page_report_options = {.top = 5000};

/* Our words for the measures that pprof names otherwise. */
static const struct {
  const char *word, *name;
} heap_measure_words[] = {{"bytes", "alloc_space"}, {"count", "alloc_objects"}};

static struct error *choose_measure(struct stack_profile *stacks, enum profile_family family,
                                    const char *word) {
  if (!word)
    return NULL;
  const char *name = word;
  for (size_t i = 0; family == FAMILY_HEAP && i < COUNT_OF(heap_measure_words); i++)
    if (strcasecmp(word, heap_measure_words[i].word) == 0)
      name = heap_measure_words[i].name;
  if (family == FAMILY_SAMPLES && strcasecmp(word, "period") == 0)
    name = stacks->measures[stacks->measure_count - 1].name;
  for (unsigned i = 0; i < stacks->measure_count; i++) {
    if (strcasecmp(name, stacks->measures[i].name) == 0) {
      stacks->default_measure = i;
      return NULL;
    }
  }
  return error_create("--weight: the profile does not measure '%s'; choose %s", word,
                      family == FAMILY_SAMPLES
                          ? "samples or period"
                          : "bytes, count, lifetime or, for a raw profile or one made with "
                            "--memprof-full-schema, accesses");
}

static struct error *write_heap_page(const struct heap_view *view, const struct session *session,
                                     struct output *out) {
  struct heap_report report;
  struct error *err = heap_report_init(&report, view, session, &page_report_options);
  if (!err) {
    struct page_context *contexts = memory_array(view->stacks.rows.count, sizeof *contexts);
    for (size_t row = 0; row < view->stacks.rows.count; row++)
      contexts[row] =
          (struct page_context){.bytes = heap_context_value(&view->contexts, row, HEAP_TOTAL_SIZE),
                                .site = MIN(report.row_sites[row], page_report_options.top),
                                .outcome = view->verdicts[row].outcome,
                                .lifetime = view->verdicts[row].lifetime,
                                .density = view->verdicts[row].density};
    json_t *json = heap_report_json(&report);
    html_write(&(struct page){&view->stacks, &view->names, json, contexts}, session->job->threads,
               out);
    json_decref(json);
    free(contexts);
  }
  heap_report_deinit(&report);
  return err;
}

static struct error *write_cpu_page(const struct cpu_view *view, const struct session *session,
                                    struct output *out) {
  struct cpu_report report;
  struct error *err = cpu_report_init(&report, view, session, &page_report_options);
  if (!err) {
    json_t *json = cpu_report_json(&report);
    html_write(&(struct page){&view->stacks, &view->names, json, NULL}, session->job->threads, out);
    json_decref(json);
  }
  cpu_report_deinit(&report);
  return err;
}

static void write_stacks(const struct stack_profile *stacks, const struct stack_names *names,
                         enum output_format format, unsigned threads, struct output *out) {
  if (format == OUTPUT_PPROF)
    pprof_write(stacks, names, out);
  else
    folded_write(stacks, names, threads, out);
}

static struct error *export_heap(struct session *session, struct input_span inputs,
                                 enum output_format format, struct output *out) {
  struct heap_view view;
  struct error *err = heap_view_load(&view, session, inputs, false);
  if (!err)
    err = choose_measure(&view.stacks, FAMILY_HEAP, session->job->view.measure);
  if (!err && format == OUTPUT_HTML)
    err = write_heap_page(&view, session, out);
  else if (!err)
    write_stacks(&view.stacks, &view.names, format, session->job->threads, out);
  heap_view_deinit(&view);
  return err;
}

static struct error *export_cpu(struct session *session, struct input_span inputs,
                                enum output_format format, struct output *out) {
  struct cpu_view view;
  struct error *err = cpu_view_load(&view, session, inputs);
  if (!err)
    err = choose_measure(&view.stacks, FAMILY_SAMPLES, session->job->view.measure);
  if (!err && format == OUTPUT_HTML)
    err = write_cpu_page(&view, session, out);
  else if (!err)
    write_stacks(&view.stacks, &view.names, format, session->job->threads, out);
  cpu_view_deinit(&view);
  return err;
}

struct error *view_export(struct session *session, struct input_span inputs,
                          enum profile_family family, enum output_format format,
                          struct output *out) {
  return family == FAMILY_HEAP ? export_heap(session, inputs, format, out)
                               : export_cpu(session, inputs, format, out);
}
