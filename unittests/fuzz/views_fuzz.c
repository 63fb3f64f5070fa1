/* Takes its input for a heap profile, and makes every view of it. Also takes it for a function's
 * name, which must end up as text that fits a narrow screen. */
#include "converter/json_values.h"
#include "converter/printable.h"
#include "converter/views/brief_name.h"
#include "converter/views/export.h"
#include "converter/views/facts.h"
#include "converter/views/heap_diff.h"
#include "converter/views/listing.h"
#include "converter/views/report.h"
#include "unittests/fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>

enum view { REPORT, REPORT_AS_JSON, DIFF, FACTS, LISTING, PPROF, FOLDED, HTML, VIEW_COUNT };

enum { SCREEN_WIDTH = 40 };

static void require(bool condition) {
  if (!condition)
    abort();
}

static void show_as_name(const uint8_t *data, size_t size, struct screen *screen) {
  struct arena arena = {0};
  const char *full = printable(&arena, arena_copy(&arena, data, size));
  struct display_name name = {full, brief_name(&arena, full)};
  json_t *json = json_string(name.brief);
  require(json && printable(&arena, full) == full);
  json_decref(json);

  struct stack_names names = {.list = {&name, 1, 1}};
  struct named_frame frame = {.file = interner_add(&names.files, full, strlen(full)), .line = 1};
  screen_frame(screen, &names, &frame);
  require(screen->column <= SCREEN_WIDTH);
  screen_paragraph(screen, STYLE_BOLD, "%s", full);
  interner_deinit(&names.files);
  arena_deinit(&arena);
}

static struct error *diff_with_itself(struct session *session, const struct report_options *options,
                                      struct screen *screen) {
  struct input_span inputs[SIDE_COUNT] = {job_inputs(session->job), job_inputs(session->job)};
  struct heap_diff diff;
  struct error *err = heap_diff_init(&diff, session, inputs, options);
  for (enum change change = 0; !err && change < CHANGE_COUNT; change++)
    require(diff.changes[change].contexts.count == 0);
  if (!err)
    heap_diff_print(&diff, screen);
  heap_diff_deinit(&diff);
  return err;
}

static struct error *print_facts(struct session *session, struct screen *screen) {
  json_t *facts;
  struct error *err = facts_gather(session, &facts);
  if (!err) {
    facts_print(facts, screen);
    json_print(facts, screen->out);
  }
  return err;
}

static struct error *make_view(struct session *session, enum view view, struct screen *screen) {
  struct report_options options = {.format = view == REPORT_AS_JSON ? REPORT_JSON : REPORT_TEXT,
                                   .with_contexts = true};
  static const enum output_format formats[VIEW_COUNT] = {
      [PPROF] = OUTPUT_PPROF, [FOLDED] = OUTPUT_FOLDED, [HTML] = OUTPUT_HTML};
  switch (view) {
  case REPORT:
  case REPORT_AS_JSON:
    return report_write(session, &options, screen);
  case DIFF:
    return diff_with_itself(session, &options, screen);
  case FACTS:
    return print_facts(session, screen);
  case LISTING:
    return listing_write(session, screen->out);
  default:
    return view_export(session, job_inputs(session->job), FAMILY_HEAP, formats[view], screen->out);
  }
}

/* False if the input is not a good heap profile. */
static bool try_view(const struct job *job, enum view view, struct screen *screen) {
  struct session session;
  enum profile_family family = FAMILY_SAMPLES;
  struct error *err = session_init(&session, job, view == LISTING ? FOR_COMPILER : FOR_PEOPLE);
  if (!err)
    err = session_family(&session, job_inputs(job), &family);
  if (!err && family == FAMILY_HEAP)
    err = make_view(&session, view, screen);
  bool made = !err && family == FAMILY_HEAP;
  error_destroy(err);
  session_deinit(&session);
  return made;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct output out;
  output_open_memory(&out);
  struct screen screen = {.out = &out, .width = SCREEN_WIDTH, .colour = true};
  show_as_name(data, size, &screen);

  int fd = memfd_create("profile", 0);
  require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
  char *path = memory_printf("/proc/self/fd/%d", fd);
  struct job job;
  job_init(&job);
  job.threads = 1;
  vec_push(&job.inputs, (struct job_input){.path = path, .weight = 1});
  if (try_view(&job, REPORT, &screen))
    for (enum view view = REPORT + 1; view < VIEW_COUNT; view++)
      try_view(&job, view, &screen);

  job_deinit(&job);
  free(path);
  close(fd);
  output_discard(&out);
  return 0;
}
