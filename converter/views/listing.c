#include "converter/views/listing.h"

#include "converter/heap/load.h"
#include "converter/heap/reduce.h"
#include "converter/views/raw_listing.h"
#include "formats/memprof_yaml/write.h"

struct inputs_seen {
  bool only_raw;
  struct raw_layout layout;
};

static void see_input(void *context, const struct job_input *input,
                      const struct input_format *format) {
  (void)input;
  struct inputs_seen *seen = context;
  seen->only_raw &= format->kind == INPUT_MEMPROF_RAW;
}

static void see_dump(void *context, const struct raw_dump *dump) {
  struct inputs_seen *seen = context;
  raw_layout_add(&seen->layout, dump);
}

struct error *listing_write(struct session *session, struct output *out) {
  struct inputs_seen seen = {.only_raw = true};
  struct heap_observer observer = {see_input, see_dump, &seen};
  struct heap_profile profile;
  heap_profile_init(&profile, &session->code, HEAP_SCHEMA_FULL, true);
  struct error *err = heap_load(session, job_inputs(session->job), &observer, &profile);
  if (!err)
    err = heap_reduce_usable(session, job_inputs(session->job), &profile);
  if (!err && seen.only_raw)
    raw_listing_write(&profile, &seen.layout, session->job, out);
  else if (!err)
    memprof_yaml_write(&profile, profile.recorded, &session->job->thresholds, session->job->threads,
                       out);
  heap_profile_deinit(&profile);
  raw_layout_deinit(&seen.layout);
  return err;
}
