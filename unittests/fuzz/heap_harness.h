/* What the fuzz targets for heap profiles share: whatever a reader accepts must go through the
 * writers, and come back from them unchanged. */
#pragma once

#include "converter/heap/reduce.h"
#include "formats/memprof_indexed/read.h"
#include "formats/memprof_indexed/write.h"
#include "formats/memprof_yaml/read.h"
#include "formats/memprof_yaml/write.h"
#include "formats/model/pgo_profile.h"
#include "unittests/fuzz/target.h"

#include <stdio.h>

typedef struct error *heap_reader(struct bytes file, struct heap_profile *profile);

/* Section versions, and a number that stands for YAML. */
enum { FORM_YAML = 1, FORM_COUNT = 5 };

/* More frames than this only slow the fuzzer down. */
enum { MAX_FRAMES_TO_WRITE = 20000 };

static inline struct error *read_as_indexed(struct bytes file, struct heap_profile *profile) {
  return indexed_read(file, profile, NULL);
}

static inline struct error *read_as_yaml(struct bytes file, struct heap_profile *profile) {
  struct stream *stream = stream_from_bytes(file);
  struct error *err = memprof_yaml_read(stream, profile);
  stream_close(stream);
  return err;
}

static inline void require_success(struct error *err) {
  if (err) {
    fprintf(stderr, "%s\n", error_text(err));
    abort();
  }
}

static inline bool is_small(const struct heap_profile *profile) {
  uint64_t frames = 0;
  for (size_t i = 0; i < profile->contexts.list.count; i++) {
    struct stack stack = heap_context_stack(&profile->contexts, i);
    for (uint32_t k = 0; k < stack.depth; k++)
      frames += profile->code->locations.items[stack.locations[k]].frame_count;
  }
  return frames <= MAX_FRAMES_TO_WRITE;
}

/* Opens `out` and converts `file` into it. It stays empty if the profile is too large. */
static inline struct error *convert_bytes(struct bytes file, heap_reader *read, unsigned form,
                                          struct output *out) {
  struct job job;
  struct session session;
  struct heap_profile profile;
  job_init(&job);
  job.threads = 1;
  require_success(session_init(&session, &job, FOR_COMPILER));
  heap_profile_init(&profile, &session.code, HEAP_SCHEMA_NO_HISTOGRAM, true);
  output_open_memory(out);

  struct error *err = read(file, &profile);
  if (!err && is_small(&profile)) {
    heap_reduce(&session, &profile, NULL);
    struct indexed_options options = {
        .versions = {profile.pgo ? profile.pgo->container_version : 12, form},
        .thresholds = job.thresholds,
        .threads = 1};
    if (form == FORM_YAML)
      memprof_yaml_write(&profile, HEAP_SCHEMA_NO_HISTOGRAM, &options.thresholds, 1, out);
    else
      require_success(indexed_write(&profile, &options, out));
  }
  heap_profile_deinit(&profile);
  session_deinit(&session);
  job_deinit(&job);
  return err;
}

static inline void fuzz_heap_reader(heap_reader *read, const uint8_t *data, size_t size) {
  unsigned form = size ? (unsigned)((size + data[size / 2]) % FORM_COUNT) : 0;
  struct output first, second = {0};
  error_destroy(convert_bytes((struct bytes){data, size}, read, form, &first));
  struct bytes written = output_contents(&first);
  if (written.size) {
    require_success(
        convert_bytes(written, form == FORM_YAML ? read_as_yaml : read_as_indexed, form, &second));
    struct bytes again = output_contents(&second);
    /* YAML cannot hold a name that is not UTF-8. */
    bool may_differ = form == FORM_YAML && memmem(written.data, written.size, "\\x", 2);
    if (!may_differ &&
        (again.size != written.size || memcmp(again.data, written.data, written.size) != 0))
      require_success(error_create("form %u does not round-trip", form));
  }
  output_discard(&second);
  output_discard(&first);
}
