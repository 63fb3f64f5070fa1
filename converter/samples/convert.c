#include "converter/samples/line_counts.h"
#include "converter/samples/samples.h"
#include "formats/llvm_sample/write.h"

/* A binary that was merely found in a folder may be unusable, as long as another is not. */
static struct error *add_binaries(struct session *session, const struct flow_set *set,
                                  struct sample_profile *profile) {
  struct error *unusable = NULL;
  for (size_t i = 0; i < set->binaries.count; i++) {
    struct sample_profile own = {0};
    struct error *err = line_counts_build(session, &set->binaries.items[i], &own);
    if (!err) {
      sample_profile_absorb(profile, &own);
      continue;
    }
    sample_profile_deinit(&own);
    stats_drop_samples(&session->stats, set->binaries.items[i].samples);
    report_error_as_warning(&session->job->reporter, unusable);
    unusable = err;
    if (set->binaries.items[i].binary->named)
      return err;
  }
  if (!profile->nodes.count)
    return unusable;
  report_error_as_warning(&session->job->reporter, unusable);
  return NULL;
}

struct error *samples_convert(struct session *session, struct input_span inputs,
                              enum output_format format, struct output *out) {
  struct flow_set set;
  struct sample_profile profile = {0};
  struct error *err = flow_set_load(&set, session, inputs);
  if (!err)
    err = add_binaries(session, &set, &profile);
  flow_set_deinit(&set);
  if (!err && format == OUTPUT_SAMPLE_TEXT)
    llvm_sample_write_text(&profile, out);
  else if (!err)
    llvm_sample_write_binary(&profile, out);
  sample_profile_deinit(&profile);
  return err;
}
