/* What the commands show, report and diff have in common. */
#pragma once

#include "converter/cli/command.h"
#include "converter/session.h"
#include "converter/views/report_options.h"
#include "converter/views/screen.h"

/* The settings of each of them begin with one of these. */
struct view_settings {
  struct cli_settings common;
  struct report_options report;
};

#define IN_VIEW(field) offsetof(struct view_settings, field)

#define OUTPUT_OPTION                                                                              \
  {.name = "output",                                                                               \
   .alias = "o",                                                                                   \
   .value = "FILE",                                                                                \
   .help = "Write to FILE instead of standard output",                                             \
   .kind = OPTION_TEXT,                                                                            \
   .offset = IN_VIEW(common.job.output_path)}

#define LOOK_PAST_OPTION                                                                           \
  {.name = "look-past",                                                                            \
   .value = "REGEX",                                                                               \
   .help = "Charge what these functions or files allocate to their callers, as is done for "       \
           "std::allocator and its kin",                                                           \
   .kind = OPTION_TEXT,                                                                            \
   .offset = IN_VIEW(common.job.view.look_past)}

/* --format, --output, --focus and --look-past, for report and diff. */
extern const struct option_group report_common_options;

/* Writes a command's result to `screen`, and nothing if it fails. */
typedef struct error *view_writer(struct view_settings *settings, struct session *session,
                                  struct screen *screen);

/* Opens the output and a session for the job, and calls `write`. */
MUST_USE struct error *view_command_run(struct view_settings *settings, enum audience audience,
                                        view_writer *write);
