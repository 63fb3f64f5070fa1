#include "converter/convert.h"

#include "converter/heap/convert.h"
#include "converter/heap/matching.h"
#include "converter/heap/versions.h"
#include "converter/output_guard.h"
#include "converter/output_names.h"
#include "converter/samples/samples.h"
#include "converter/views/export.h"

struct output_kind {
  const char *description, *extension;
  enum audience audience;
  /* For the compiler: the inputs that it is made from, and how. */
  enum profile_family family;
  struct error *(*convert)(struct session *session, struct input_span inputs,
                           enum output_format format, struct output *out);
};

static const struct output_kind output_kinds[] = {
    [OUTPUT_DEFAULT] = {.audience = FOR_COMPILER},
    [OUTPUT_INDEXED] = {"an indexed profile", ".profdata", FOR_COMPILER, FAMILY_HEAP, heap_convert},
    [OUTPUT_YAML] = {"YAML", ".yaml", FOR_COMPILER, FAMILY_HEAP, heap_convert},
    [OUTPUT_SAMPLE] = {"a sample profile", ".prof", FOR_COMPILER, FAMILY_SAMPLES, samples_convert},
    [OUTPUT_SAMPLE_TEXT] = {"a sample profile", ".prof.txt", FOR_COMPILER, FAMILY_SAMPLES,
                            samples_convert},
    [OUTPUT_PPROF] = {.extension = ".pb.gz", .audience = FOR_PEOPLE},
    [OUTPUT_FOLDED] = {.extension = ".folded", .audience = FOR_PEOPLE},
    [OUTPUT_HTML] = {.extension = ".html", .audience = FOR_PEOPLE},
};

/* What the inputs are, and what is made of them. */
struct plan {
  enum profile_family family;
  enum output_format format;
};

static struct error *make_plan(struct session *session, struct plan *plan) {
  const struct job *job = session->job;
  struct error *err = session_family(session, job_inputs(job), &plan->family);
  bool is_heap = plan->family == FAMILY_HEAP;
  plan->format = job->format;
  if (plan->format == OUTPUT_DEFAULT)
    plan->format = is_heap ? OUTPUT_INDEXED : OUTPUT_SAMPLE;
  const struct output_kind *kind = &output_kinds[plan->format];
  if (err || !kind->convert || kind->family == plan->family || !session->first_input)
    return err;
  return error_create("%s: is a %s profile, and %s cannot be made from one; use --format=%s",
                      input_name(session->first_input), is_heap ? "heap" : "CPU", kind->description,
                      is_heap ? "indexed or yaml" : "sample or sample-text");
}

static struct error *produce(struct session *session, struct input_span inputs, struct plan plan,
                             struct output *out) {
  const struct output_kind *kind = &output_kinds[plan.format];
  struct error *err = kind->convert ? kind->convert(session, inputs, plan.format, out)
                                    : view_export(session, inputs, plan.family, plan.format, out);
  if (!err) {
    session->stats.files_written++;
    session->stats.file_bytes_written += output_offset(out);
  }
  return err;
}

static struct error *convert_together(struct session *session, struct plan plan,
                                      struct output *out) {
  struct error *err = output_refuse_loss(session, &session->job->output_path, 1);
  if (!err)
    err = output_open(out, session->job->output_path);
  if (!err)
    err = produce(session, job_inputs(session->job), plan, out);
  return err || output_flush(out) ? err : output_commit(out);
}

/* A bad input may be skipped; a failure to write may not. */
static struct error *convert_alone(struct session *session, const struct job_input *input,
                                   struct plan plan, const char *path) {
  struct output out = {0};
  struct error *err = output_make_folders(path);
  if (!err)
    err = output_open(&out, path);
  if (err)
    return err;
  session->unmatched_program = (struct unmatched_program){0};
  err = produce(session, (struct input_span){input, 1}, plan, &out);
  if (!err)
    return output_commit(&out);
  output_discard(&out);
  session->unmatched_program = (struct unmatched_program){0};
  return session_skip_input(session, input, err);
}

static struct error *convert_each(struct session *session, struct plan plan) {
  const struct job *job = session->job;
  const char **paths = NULL;
  struct error *err =
      output_paths(job, output_kinds[plan.format].extension, &session->arena, &paths);
  if (!err)
    err = output_refuse_loss(session, paths, job->inputs.count);
  for (size_t i = 0; !err && i < job->inputs.count; i++) {
    err = convert_alone(session, &job->inputs.items[i], plan, paths[i]);
    report_progress(&job->reporter, "converting", i + 1, job->inputs.count);
  }
  if (!err && !session->stats.files_written)
    err = error_create("none of the %zu inputs could be converted; see the warnings above",
                       job->inputs.count);
  return err ? err : heap_check_binaries(session);
}

struct error *convert(const struct job *job, struct session *session, struct output *out) {
  struct indexed_versions versions;
  struct plan plan = {0};
  struct error *err = session_init(session, job, output_kinds[job->format].audience);
  if (!err)
    err = heap_versions_asked(job, &versions);
  if (!err)
    err = make_plan(session, &plan);
  if (!err)
    err = job->output_dir ? convert_each(session, plan) : convert_together(session, plan, out);
  return err;
}

bool convert_made_from_sibling(const char *path) {
  bool found = false;
  for (size_t i = 0; !found && i < COUNT_OF(output_kinds); i++)
    found = output_kinds[i].extension && output_has_source(path, output_kinds[i].extension);
  return found;
}
