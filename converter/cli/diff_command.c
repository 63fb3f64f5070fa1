/* profconv diff. */
#include "converter/cli/view_command.h"
#include "converter/json_values.h"
#include "converter/views/heap_diff.h"

#include <math.h>

enum { USUAL_TOP = 5 };

struct diff_settings {
  struct view_settings view;
  double fail_under;
  size_t old_input_count; /* The job's other inputs are the new ones. */
  double unchanged_percent;
};

static struct error *apply_percent(void *target, const char *value) {
  char *end;
  double percent = strtod(value, &end);
  const char *rest = end + strspn(end, " %");
  if (end == value || *rest || !(percent >= 0 && percent <= 100))
    return error_create("'%s' is not a percentage; give a number from 0 to 100, such as 97.5",
                        value);
  *(double *)target = percent;
  return NULL;
}

static const struct cli_option table[] = {
    {.name = "fail-under",
     .value = "PERCENT",
     .help = "Fail if the hint is unchanged for a smaller share of the new bytes",
     .kind = OPTION_CALL,
     .offset = offsetof(struct diff_settings, fail_under),
     .apply = apply_percent},
    {.name = "top",
     .value = "N",
     .help = "Show N contexts for each kind of change (5); 0 shows all",
     .kind = OPTION_UNSIGNED,
     .offset = IN_VIEW(report.top)},
    {.name = "contexts",
     .help = "Show the whole stack of each",
     .offset = IN_VIEW(report.with_contexts)},
};

static const struct option_group options = OPTION_GROUP("What to show", table);

static struct error *gather_sides(struct diff_settings *settings) {
  struct cli_settings *common = &settings->view.common;
  if (common->operands.count != SIDE_COUNT)
    return error_create("diff takes two profiles, the old and the new, but was given %zu; put the "
                        "files of each side in a folder",
                        common->operands.count);
  struct error *err = input_search_add(&common->search, common->operands.items[SIDE_OLD], 1);
  settings->old_input_count = common->job.inputs.count;
  return err ? err : input_search_add(&common->search, common->operands.items[SIDE_NEW], 1);
}

static struct error *write_diff(struct view_settings *view, struct session *session,
                                struct screen *screen) {
  struct diff_settings *settings = (struct diff_settings *)view;
  struct input_span all = job_inputs(session->job);
  size_t old_count = settings->old_input_count;
  const struct input_span inputs[SIDE_COUNT] = {
      [SIDE_OLD] = {all.items, old_count},
      [SIDE_NEW] = {all.items + old_count, all.count - old_count}};
  struct heap_diff diff;
  struct error *err = heap_diff_init(&diff, session, inputs, &view->report);
  if (!err && view->report.format == REPORT_JSON)
    json_print(heap_diff_json(&diff), screen->out);
  else if (!err)
    heap_diff_print(&diff, screen);
  if (!err && view->report.focus && settings->fail_under > 0 &&
      !diff.sides[SIDE_NEW].total.contexts)
    err = error_create("--focus: no function or file of the new profile matches, so --fail-under "
                       "has nothing to judge; correct the expression");
  settings->unchanged_percent = heap_diff_unchanged_percent(&diff);
  heap_diff_deinit(&diff);
  return err;
}

static struct error *run(int argc, char **argv) {
  struct diff_settings settings = {.view.report.top = USUAL_TOP};
  struct error *err = cli_parse(&diff_command, argc, argv, &settings.view.common);
  if (!err)
    err = gather_sides(&settings);
  if (!err)
    err = view_command_run(&settings.view, FOR_PEOPLE, write_diff);
  if (!err && settings.unchanged_percent < settings.fail_under)
    err = error_create("%s: the hint is unchanged for only %g%% of the bytes, and --fail-under "
                       "asks for %g%%; the profile is stale, so replace it with a new one",
                       settings.view.common.operands.items[SIDE_OLD],
                       floor(settings.unchanged_percent * 100) / 100, settings.fail_under);
  cli_settings_deinit(&settings.view.common);
  return err;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "[OPTION...] OLD NEW",
    .summary = "Compare two heap profiles, and tell whether the old one is stale",
    .description =
        "Shows the contexts that changed class, appeared, vanished, grew or shrank. Each side is a "
        "raw or indexed profile, or a folder of them. Contexts are matched as clang matches them, "
        "so the two may come from different builds.\n\n"
        "The hint of a new byte is unchanged if the old profile has its context, in the same "
        "class.",
    .examples = "# In CI: is the profile that we ship still good for today's code?\n"
                "profconv diff app.profdata runs/ --profiled-binary app --fail-under=90\n",
    .groups = (const struct option_group *const[]){&options, &report_common_options,
                                                   &reading_options, &binary_options,
                                                   &debug_options, &threshold_options, NULL},
    .run = run,
};
