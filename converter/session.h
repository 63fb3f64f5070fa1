/* One run of a job: what its stages share. Used by one thread. */
#pragma once

#include "converter/binaries.h"
#include "converter/stats.h"
#include "formats/recognize.h"

/* Who will read the result. */
enum audience {
  FOR_COMPILER, /* Names come from DWARF alone. */
  FOR_PEOPLE,   /* Symbol tables fill the gaps, and paths are whole. */
};

/* The first raw dump that counts although we have no binary for its main program. */
struct unmatched_program {
  const char *input; /* Null if there is none. */
  struct build_id build_id;
};

struct session {
  const struct job *job;
  enum audience audience;
  struct code_table code;
  struct binary_set binaries;
  VEC(struct binary *) module_binaries; /* By module number; see session_bind. */
  size_t settled_count;                 /* Locations before this one have been symbolized. */
  struct stats stats;
  struct interner files_used;  /* Its keys are the paths that results depend on. */
  struct stream *first_stream; /* Opened by session_family, and not read yet. */
  const struct job_input *first_input;
  struct unmatched_program unmatched_program;
  bool warned_of_frame_pointers;
  struct arena arena;
};

struct input_span {
  const struct job_input *items;
  size_t count;
};

static inline struct input_span job_inputs(const struct job *job) {
  return (struct input_span){job->inputs.items, job->inputs.count};
}

/* What messages call an input. */
const char *input_name(const struct job_input *input);

/* Opens the job's binaries. Deinitialize the session after a failure too. */
MUST_USE struct error *session_init(struct session *session, const struct job *job,
                                    enum audience audience);
void session_deinit(struct session *session);

/* The family of the first of `inputs` that can be recognized. */
MUST_USE struct error *session_family(struct session *session, struct input_span inputs,
                                      enum profile_family *family);

/* Reads one input. If it fails it must leave no trace in the result. The error need not name the
 * file. */
typedef struct error *input_reader(void *context, const struct job_input *input,
                                   const struct input_format *format, struct stream *stream);

/* Opens each input in turn, checks that it is of `family` and calls `read`. Applies the job's
 * failure mode, reports progress and counts files. */
MUST_USE struct error *session_read_inputs(struct session *session, struct input_span inputs,
                                           enum profile_family family, input_reader *read,
                                           void *context);

/* Takes over the error that `input` gave. Returns it, or if the job's failure mode allows, reports
 * and counts the input as skipped and returns null. */
MUST_USE struct error *session_skip_input(struct session *session, const struct job_input *input,
                                          struct error *err);

/* Notes, for the depfile, that the result depends on `path`. */
void session_depend_on(struct session *session, const char *path);

/* Says that `module` is `binary`, and names the module after it if it has no path. */
void session_bind(struct session *session, uint32_t module, struct binary *binary);

/* Null if the module is not bound. */
struct binary *session_binary_of(const struct session *session, uint32_t module);

/* The binary's one symbolizer, set up for the session's audience. */
MUST_USE struct error *session_symbolizer(struct session *session, struct binary *binary,
                                          struct symbolizer **symbolizer);

/* Settles every pending location of the code table, in one batch for each binary. */
MUST_USE struct error *session_symbolize(struct session *session);
