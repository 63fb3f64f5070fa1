#include "converter/heap/convert.h"

#include "converter/heap/load.h"
#include "converter/heap/reduce.h"
#include "converter/heap/versions.h"
#include "formats/memprof_indexed/write.h"
#include "formats/memprof_yaml/write.h"

#include <time.h>

/* For testing a compiler, which then has to tell nearly every context from its neighbours. */
static void randomize_hotness(const struct job *job, struct heap_contexts *contexts) {
  unsigned seed = job->random_hotness_seed;
  if (!seed) {
    seed = (unsigned)time(NULL);
    report_warning(&job->reporter, "hotness is random; --memprof-random-hotness-seed=%u repeats it",
                   seed);
  }
  for (size_t i = 0; i < contexts->list.count; i++) {
    bool cold = rand_r(&seed) > RAND_MAX / 2;
    heap_context_set_value(contexts, i, HEAP_TOTAL_LIFETIME, cold ? UINT64_MAX : 0);
    heap_context_set_value(contexts, i, HEAP_TOTAL_LIFETIME_ACCESS_DENSITY, cold ? 0 : UINT64_MAX);
  }
}

static struct error *choose_schema(const struct job *job, enum output_format format,
                                   heap_schema *schema) {
  struct indexed_versions versions = {0};
  struct error *err = heap_versions_asked(job, &versions);
  /* clang 17 and 18 take exactly these fields. */
  if (format == OUTPUT_INDEXED && versions.section == 0)
    *schema = HEAP_SCHEMA_NO_HISTOGRAM;
  else
    *schema = job->full_schema ? HEAP_SCHEMA_FULL : HEAP_SCHEMA_CLANG;
  return err;
}

static struct error *write_profile(const struct job *job, const struct heap_profile *profile,
                                   enum output_format format, struct output *out) {
  heap_schema schema = profile->contexts.schema;
  if (format == OUTPUT_YAML && profile->pgo)
    return error_create("an input has instrumentation counters, which YAML cannot hold; write an "
                        "indexed profile, or print the heap part with `profconv show --memory`");
  if (format == OUTPUT_YAML) {
    memprof_yaml_write(profile, schema, &job->thresholds, job->threads, out);
    return NULL;
  }
  struct indexed_options options = {.thresholds = job->thresholds, .threads = job->threads};
  struct error *err = heap_versions_for(job, profile, &options.versions);
  return err ? err : indexed_write(profile, &options, out);
}

struct error *heap_convert(struct session *session, struct input_span inputs,
                           enum output_format format, struct output *out) {
  const struct job *job = session->job;
  heap_schema schema;
  struct error *err = choose_schema(job, format, &schema);
  struct heap_profile profile;
  heap_profile_init(&profile, &session->code, schema, false);

  if (!err)
    err = heap_load(session, inputs, NULL, &profile);
  if (!err)
    err = heap_reduce_usable(session, inputs, &profile);
  if (!err && job->random_hotness)
    randomize_hotness(job, &profile.contexts);
  if (!err)
    err = write_profile(job, &profile, format, out);
  if (!err) {
    session->stats.contexts_written += profile.contexts.list.count;
    session->stats.contexts_scaled += heap_contexts_count_scaled(&profile.contexts);
  }
  heap_profile_deinit(&profile);
  return err;
}
