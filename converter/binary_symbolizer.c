#include "converter/binary_symbolizer.h"

static void hold_warning(void *context, const char *message) {
  struct binary *binary = context;
  interner_string(&binary->held_warnings, message);
}

struct error *binary_symbolizer_open(const struct session *session, struct binary *binary) {
  const struct job *job = session->job;
  bool for_people = session->audience == FOR_PEOPLE;
  binary->reporter = (struct reporter){.warn = hold_warning, .context = binary};
  if (binary->symbolizer)
    return NULL;
  struct symbolizer_options options = {.search = &job->debug_search,
                                       .reporter = &binary->reporter,
                                       .threads = job->threads,
                                       .symbols = for_people ? SYMBOLS_FALLBACK : SYMBOLS_NEVER,
                                       .full_paths = for_people,
                                       .keep_units = job->output_dir != NULL};
  struct error *err = symbolizer_create(binary->object, &options, &binary->symbolizer);
  if (!err && for_people == binary->named)
    report_error_as_warning(&binary->reporter, symbolizer_require_debug_info(binary->symbolizer));
  return err;
}

struct error *binary_symbolizer_report(struct session *session, struct binary *binary,
                                       struct error *err) {
  binary->reporter = session->job->reporter;
  for (size_t i = 0; i < binary->held_warnings.keys.count; i++)
    report_warning(&binary->reporter, "%s", (const char *)binary->held_warnings.keys.items[i].data);
  interner_deinit(&binary->held_warnings);
  if (err)
    return err;
  const string_list *files = symbolizer_files_used(binary->symbolizer);
  for (size_t i = 0; i < files->count; i++)
    session_depend_on(session, files->items[i]);
  return session->audience != FOR_PEOPLE && binary->named
             ? symbolizer_require_debug_info(binary->symbolizer)
             : NULL;
}

struct error *session_symbolizer(struct session *session, struct binary *binary,
                                 struct symbolizer **symbolizer) {
  struct error *err =
      binary_symbolizer_report(session, binary, binary_symbolizer_open(session, binary));
  *symbolizer = binary->symbolizer;
  return err;
}
