/* The part of a session that opens its inputs in turn. */
#include "converter/session.h"

#include "converter/file_content.h"

const char *input_name(const struct job_input *input) {
  return strcmp(input->path, "-") == 0 ? "standard input" : input->path;
}

/* A pipe can be opened only once, so the stream that session_family looked at is kept. */
static struct error *open_input(struct session *session, const struct job_input *input,
                                struct stream **stream, const struct input_format **format) {
  struct error *err = NULL;
  if (session->first_stream && session->first_input == input) {
    *stream = session->first_stream;
    session->first_stream = NULL;
  } else {
    err = stream_open(input->path, stream);
  }
  return err ? err : recognize_input(*stream, format);
}

struct error *session_family(struct session *session, struct input_span inputs,
                             enum profile_family *family) {
  *family = FAMILY_HEAP;
  for (size_t i = 0; i < inputs.count; i++) {
    struct stream *stream = NULL;
    const struct input_format *format = NULL;
    struct error *err = open_input(session, &inputs.items[i], &stream, &format);
    if (format) {
      *family = format->family;
      stream_close(session->first_stream);
      session->first_stream = stream;
      session->first_input = &inputs.items[i];
      return NULL;
    }
    stream_close(stream);
    if (inputs.count == 1 || session->job->failure_mode == FAIL_IF_ANY)
      return error_wrap(err, "%s", input_name(&inputs.items[i]));
    error_destroy(err); /* Reading it will fail again, and report that. */
  }
  return NULL;
}

static bool is_the_output(const struct job *job, const struct job_input *input) {
  struct file_identity in;
  struct file_identity out;
  return job->output_path && file_identity_of(job->output_path, &out) &&
         file_identity_of(input->path, &in) && in.device == out.device && in.inode == out.inode &&
         file_content_of(input->path) != CONTENT_UNKNOWN;
}

struct error *session_skip_input(struct session *session, const struct job_input *input,
                                 struct error *err) {
  if (session->job->failure_mode == FAIL_IF_ANY)
    return err;
  if (is_the_output(session->job, input))
    return error_advise(err, "it cannot be skipped, since the output would replace what it holds");
  vec_push(&session->stats.skipped,
           (struct skipped_input){input->path, arena_string(&session->arena, error_text(err))});
  report_error_as_warning(&session->job->reporter, error_advise(err, "the file is skipped"));
  return NULL;
}

static struct error *wrong_family(const struct input_format *format) {
  return error_create("is a%s %s, and heap and CPU profiles cannot be mixed; convert each kind on "
                      "its own, and give diff and show --memory only heap profiles",
                      strchr("aeiou", format->description[0]) ? "n" : "", format->description);
}

struct error *session_read_inputs(struct session *session, struct input_span inputs,
                                  enum profile_family family, input_reader *read, void *context) {
  size_t read_count = 0;
  for (size_t i = 0; i < inputs.count; i++) {
    const struct job_input *input = &inputs.items[i];
    struct stream *stream = NULL;
    const struct input_format *format = NULL;
    struct error *err = open_input(session, input, &stream, &format);
    bool mixed = format && format->family != family;
    if (format)
      err = mixed ? wrong_family(format) : read(context, input, format, stream);
    err = error_wrap(stream ? stream_explain(stream, err) : err, "%s", input_name(input));
    if (!err) {
      read_count++;
      session->stats.files_read++;
      session->stats.file_bytes_read += MAX(stream_known_size(stream), stream_offset(stream));
    }
    stream_close(stream);
    if (err && !mixed && inputs.count > 1)
      err = session_skip_input(session, input, err);
    if (err)
      return err;
    if (inputs.count > 1)
      report_progress(&session->job->reporter, "reading", i + 1, inputs.count);
  }
  return read_count ? NULL
                    : error_create("none of the %zu inputs could be read; see the warnings above",
                                   inputs.count);
}
