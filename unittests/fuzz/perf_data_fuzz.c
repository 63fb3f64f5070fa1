/* perf.data, through every stage that takes it. From the last ELF magic on, the input is instead
 * the binary that the seeds map as "/100", so unwinding and sample profiles are reached too. */
#include "converter/samples/samples.h"
#include "unittests/fuzz/target.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BINARY_FD = 100, RECORDING_FD };
static const char folder[] = "/proc/self/fd", recording_path[] = "/proc/self/fd/101";

static void put_file(int fd, const uint8_t *data, size_t size) {
  int made = memfd_create("fuzz", 0);
  if (made < 0 || write(made, data, size) != (ssize_t)size || dup2(made, fd) < 0)
    abort();
  close(made);
}

typedef struct error *stage(struct session *session);

static struct error *describe(struct session *session) {
  struct stream *stream = NULL;
  json_t *facts = json_object();
  struct error *err = stream_open(recording_path, &stream);
  if (!err)
    err = samples_describe(session, recording_path, stream, facts);
  json_decref(facts);
  stream_close(stream);
  return err;
}

static struct error *load_stacks(struct session *session) {
  struct stack_profile stacks;
  struct error *err = samples_load_stacks(session, job_inputs(session->job), &stacks);
  uint64_t samples = 0;
  for (size_t i = 0; i < stacks.rows.count; i++)
    samples += stacks.values.items[i * stacks.measure_count];
  if (!err && samples != session->stats.samples_read)
    abort();
  stack_profile_deinit(&stacks);
  return err;
}

static struct error *write_profile(struct session *session) {
  struct output out;
  output_open_memory(&out);
  struct error *err =
      samples_convert(session, job_inputs(session->job), session->job->format, &out);
  output_discard(&out);
  return err;
}

/* False if the stage fails. */
static bool run_stage(const struct job *job, enum audience audience, stage *run) {
  struct session session;
  struct error *err = session_init(&session, job, audience);
  if (!err)
    err = run(&session);
  session_deinit(&session);
  bool succeeded = !err;
  error_destroy(err);
  return succeeded;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t split = size;
  for (size_t at = 0; at + SELFMAG <= size; at++)
    split = memcmp(data + at, ELFMAG, SELFMAG) ? split : at;
  put_file(RECORDING_FD, data, split);
  put_file(BINARY_FD, data + split, size - split);

  struct job job;
  job_init(&job);
  job.threads = 1;
  job.format = size % 2 ? OUTPUT_SAMPLE : OUTPUT_SAMPLE_TEXT;
  job.samples.symfs = job.samples.jit_dir = job.samples.build_id_dir = folder;
  vec_push(&job.debug_search.directories, folder);
  vec_push(&job.inputs, (struct job_input){recording_path, 1});
  if (run_stage(&job, FOR_PEOPLE, describe)) {
    run_stage(&job, FOR_PEOPLE, load_stacks);
    run_stage(&job, FOR_COMPILER, write_profile);
  }
  job_deinit(&job);
  return 0;
}
