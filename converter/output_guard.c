#include "converter/output_guard.h"

#include "converter/file_content.h"
#include "formats/base/interner.h"

/* Null if nothing would be lost. */
static const char *what_is_lost(const struct job *job, enum file_content content, bool is_view,
                                bool is_input) {
  if (content == CONTENT_BINARY)
    return "a program or library";
  if (is_input && job->output_dir)
    return "one of the inputs";
  if (content_is_profile(content) && is_view)
    return "a profile by a view";
  /* In "-o *.raw", the option takes the first profile for its value. */
  bool is_raw = content == CONTENT_RAW_HEAP_PROFILE || content == CONTENT_RECORDING;
  return is_raw && !is_input ? "a raw profile that is not among the inputs" : NULL;
}

struct error *output_refuse_loss(const struct session *session, const char *const *paths,
                                 size_t count) {
  const struct job *job = session->job;
  struct interner inputs = {0};
  struct file_identity identity;
  struct error *err = NULL;
  for (size_t i = 0; i < count && !err; i++) {
    if (!file_identity_of(paths[i], &identity))
      continue;
    for (size_t k = 0, unlisted = inputs.keys.count ? 0 : job->inputs.count; k < unlisted; k++) {
      struct file_identity input = {0};
      file_identity_of(job->inputs.items[k].path, &input);
      interner_add(&inputs, &input, sizeof input);
    }
    bool is_input = interner_find(&inputs, &identity, sizeof identity) != NO_INDEX;
    const char *lost =
        what_is_lost(job, file_content_of(paths[i]), session->audience == FOR_PEOPLE, is_input);
    if (lost)
      err = error_create("%s: the output would replace %s; choose another name", paths[i], lost);
  }
  interner_deinit(&inputs);
  return err;
}
