#include "converter/heap/load.h"

#include "converter/heap/raw.h"
#include "formats/memprof_indexed/read.h"
#include "formats/memprof_yaml/read.h"
#include "formats/model/pgo_profile.h"

struct loading {
  struct session *session;
  const struct heap_observer *observer;
  struct heap_profile *profile;
};

static struct error *read_indexed(struct stream *stream, struct heap_profile *profile) {
  struct bytes file = stream_peek_all(stream);
  struct error *err = stream_take_error(stream);
  if (!err)
    err = indexed_read(file, profile, NULL);
  stream_skip(stream, file.size);
  return err;
}

/* An input is read into a profile of its own, so that a bad one contributes nothing. */
static struct error *read_input(void *context, const struct job_input *input,
                                const struct input_format *format, struct stream *stream) {
  const struct loading *loading = context;
  struct heap_profile *whole = loading->profile;
  if (loading->observer && loading->observer->input)
    loading->observer->input(loading->observer->context, input, format);
  heap_contexts_tidy(&whole->contexts, whole->code, loading->session->job->threads);

  struct heap_profile part;
  heap_profile_init(&part, whole->code, whole->contexts.schema, whole->contexts.keeps_histograms);
  struct error *err;
  if (format->kind == INPUT_MEMPROF_RAW)
    err = heap_read_raw(loading->session, input, stream, loading->observer, &part);
  else if (format->kind == INPUT_MEMPROF_INDEXED)
    err = read_indexed(stream, &part);
  else
    err = stream_explain(stream, memprof_yaml_read(stream, &part));
  if (loading->session->audience == FOR_PEOPLE) { /* No view shows counters. */
    pgo_profile_destroy(part.pgo);
    part.pgo = NULL;
  }
  if (!err)
    err = heap_profile_absorb(whole, &part, input->weight);
  heap_profile_deinit(&part);
  return err;
}

static struct error *load(struct session *session, struct input_span inputs,
                          const struct heap_observer *observer, struct heap_profile *profile,
                          struct error *(*check)(const struct session *)) {
  struct loading loading = {session, observer, profile};
  struct error *err = session_read_inputs(session, inputs, FAMILY_HEAP, read_input, &loading);
  if (!err && check)
    err = check(session);
  return err ? err : session_symbolize(session);
}

struct error *heap_load(struct session *session, struct input_span inputs,
                        const struct heap_observer *observer, struct heap_profile *profile) {
  /* With an output folder, a binary that this input does not need may match a later one. */
  return load(session, inputs, observer, profile,
              session->job->output_dir ? heap_refuse_stale_binaries : heap_check_binaries);
}

struct error *heap_load_part(struct session *session, struct input_span inputs,
                             const struct heap_observer *observer, struct heap_profile *profile) {
  return load(session, inputs, observer, profile, NULL);
}
