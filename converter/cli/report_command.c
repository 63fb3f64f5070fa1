/* profconv report. */
#include "converter/cli/view_command.h"
#include "converter/views/report.h"

enum { USUAL_TOP = 10, USUAL_CONTEXTS = 5 };

static struct error *apply_contexts(void *target, const char *value) {
  struct report_options *options = target;
  options->with_contexts = true;
  options->context_limit = USUAL_CONTEXTS;
  return value ? cli_parse_unsigned(value, &options->context_limit) : NULL;
}

static const struct cli_option table[] = {
    {.name = "top",
     .value = "N",
     .help = "Show N sites or functions (10); 0 shows all",
     .kind = OPTION_UNSIGNED,
     .offset = IN_VIEW(report.top)},
    {.name = "sort",
     .value = "KEY",
     .help = "Rank sites by bytes (the default), count, lifetime or density, and the functions of "
             "perf.data by self (the default) or total",
     .kind = OPTION_CHOICE,
     .offset = IN_VIEW(report.order),
     .choices = report_order_names},
    {.name = "contexts",
     .value = "N",
     .value_optional = true,
     .help = "Show the N largest contexts of each site (5), with their access histograms; 0 shows "
             "all",
     .kind = OPTION_CALL,
     .offset = IN_VIEW(report),
     .apply = apply_contexts},
};

static const struct option_group options = OPTION_GROUP("What to show", table);

static struct error *write_report(struct view_settings *settings, struct session *session,
                                  struct screen *screen) {
  return report_write(session, &settings->report, screen);
}

static struct error *run(int argc, char **argv) {
  struct view_settings settings = {.report.top = USUAL_TOP};
  struct error *err = cli_parse(&report_command, argc, argv, &settings.common);
  if (!err)
    err = cli_gather_inputs(&settings.common);
  if (!err)
    err = view_command_run(&settings, FOR_PEOPLE, write_report);
  cli_settings_deinit(&settings.common);
  return err;
}

const struct command report_command = {
    .name = "report",
    .operands = "[OPTION...] PROFILE...",
    .summary = "Tell where the memory or the time goes, and what will be hinted",
    .description =
        "For heap profiles: the share of the bytes that clang will take for cold, not cold or hot, "
        "and what is dropped; the top allocation sites; and those whose contexts disagree, which "
        "need cloning. LIFE and DENSITY are averages over the allocations, the latter in accesses "
        "per byte per second.\n\n"
        "For perf.data: the top functions, inlined ones included.\n\n"
        "Lines fit the terminal, or COLUMNS. NO_COLOR turns colour off.",
    .examples = "# What will be cold, for a training run of a few seconds\n"
                "profconv report memprof.profraw.* --profiled-binary app \\\n"
                "    -memprof-ave-lifetime-cold-threshold=1\n"
                "# The stacks behind the three busiest sites of the parser\n"
                "profconv report app.profdata --profiled-binary app \\\n"
                "    --focus='^Parser::' --sort=count --top=3 --contexts\n",
    .groups = (const struct option_group *const[]){&options, &report_common_options, &input_options,
                                                   &binary_options, &debug_options,
                                                   &threshold_options, &perf_options, NULL},
    .run = run,
};
