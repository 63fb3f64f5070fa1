#include "converter/cli/view_command.h"

#include "converter/output_guard.h"

#include <unistd.h>

static const char *const formats[] = {[REPORT_TEXT] = "text", [REPORT_JSON] = "json", NULL};

static const struct cli_option common_options[] = {
    {.name = "format",
     .value = "FORMAT",
     .help = "text, the default, or json",
     .kind = OPTION_CHOICE,
     .offset = IN_VIEW(report.format),
     .choices = formats},
    OUTPUT_OPTION,
    {.name = "focus",
     .value = "REGEX",
     .help = "Count only the stacks that pass through a function or file that matches",
     .kind = OPTION_TEXT,
     .offset = IN_VIEW(report.focus)},
    LOOK_PAST_OPTION,
};

const struct option_group report_common_options = OPTION_GROUP("Output", common_options);

struct error *view_command_run(struct view_settings *settings, enum audience audience,
                               view_writer *write) {
  struct job *job = &settings->common.job;
  bool to_stdout = !job->output_path || strcmp(job->output_path, "-") == 0;
  /* The result would land in the middle of a progress bar. */
  if (to_stdout)
    job->reporter.progress = NULL;
  struct output out;
  struct error *err = output_open(&out, to_stdout ? "-" : job->output_path);
  if (err)
    return err;

  struct screen screen = screen_create(&out, to_stdout ? STDOUT_FILENO : -1);
  struct session session;
  err = session_init(&session, job, audience);
  if (!err && !to_stdout)
    err = output_refuse_loss(&session, &job->output_path, 1);
  if (!err)
    err = write(settings, &session, &screen);
  terminal_clear(&settings->common.terminal);
  session_deinit(&session);
  return output_finish(&out, err);
}
