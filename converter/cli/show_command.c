/* profconv show. */
#include "converter/cli/refused_options.h"
#include "converter/cli/view_command.h"
#include "converter/json_values.h"
#include "converter/views/facts.h"
#include "converter/views/listing.h"

enum show_format { SHOW_TEXT, SHOW_JSON, SHOW_YAML };

struct show_settings {
  struct view_settings view;
  enum show_format format;
  bool memory;
};

static const char *const formats[] = {
    [SHOW_TEXT] = "text", [SHOW_JSON] = "json", [SHOW_YAML] = "yaml", NULL};

static const char for_other_profiles[] =
    "this option of llvm-profdata is for instrumentation and sample profiles; use "
    "'llvm-profdata show' for those, and 'profconv report' to rank or filter a heap profile";
static const char among_the_facts[] = "leave this option out: 'profconv show FILE' prints that";

static const struct cli_option table[] = {
    {.name = "memory",
     .help = "List every record of a heap profile, in llvm-profdata's syntax",
     .offset = offsetof(struct show_settings, memory)},
    {.name = "format",
     .alias = "show-format",
     .value = "FORMAT",
     .help = "text, the default; json, for the facts; or yaml, which is --memory",
     .kind = OPTION_CHOICE,
     .offset = offsetof(struct show_settings, format),
     .choices = formats},
    OUTPUT_OPTION,
    REFUSED("binary-ids", among_the_facts),
    REFUSED("profile-version", among_the_facts),
    REFUSED("all-functions", for_other_profiles),
    REFUSED("counts", for_other_profiles),
    REFUSED("detailed-summary", for_other_profiles),
    REFUSED("function", for_other_profiles),
    REFUSED("instr", for_other_profiles),
    REFUSED("sample", for_other_profiles),
    REFUSED("text", for_other_profiles),
    REFUSED("topn", for_other_profiles),
};

static const struct option_group options = OPTION_GROUP("Output", table);

static struct error *write_listing(struct view_settings *settings, struct session *session,
                                   struct screen *screen) {
  (void)settings;
  return listing_write(session, screen->out);
}

static struct error *write_facts(struct view_settings *settings, struct session *session,
                                 struct screen *screen) {
  json_t *facts;
  struct error *err = facts_gather(session, &facts);
  if (err)
    return err;
  if (((struct show_settings *)settings)->format == SHOW_JSON) {
    json_print(facts, screen->out);
  } else {
    facts_print(facts, screen);
    json_decref(facts);
  }
  return NULL;
}

static struct error *show(struct show_settings *settings) {
  if (settings->format == SHOW_YAML || (settings->memory && settings->format == SHOW_TEXT))
    return view_command_run(&settings->view, FOR_COMPILER, write_listing);
  size_t count = settings->view.common.job.inputs.count;
  if (count != 1)
    return error_create("show gives the facts of one profile, but was given %zu; run it for each, "
                        "or sum them up with 'profconv report'",
                        count);
  return view_command_run(&settings->view, FOR_PEOPLE, write_facts);
}

static struct error *run(int argc, char **argv) {
  struct show_settings settings = {0};
  struct error *err = cli_parse(&show_command, argc, argv, &settings.view.common);
  if (!err)
    err = cli_gather_inputs(&settings.view.common);
  if (!err)
    err = show(&settings);
  cli_settings_deinit(&settings.view.common);
  return err;
}

const struct command show_command = {
    .name = "show",
    .operands = "[OPTION...] PROFILE",
    .summary = "Print what a profile is, or all that it holds",
    .description =
        "Prints the facts of a heap profile or a perf.data recording: its kind and versions, the "
        "clang releases that read it, its modules and its counts. That needs no binary.\n\n"
        "With --memory, prints every record of a heap profile as llvm-profdata does. The form for "
        "an indexed profile is YAML that both programs read back. A raw one needs its binaries.",
    .examples = "# Which binaries does this profile need?\n"
                "profconv show memprof.profraw.1234\n"
                "# Can clang 19 read it?\n"
                "profconv show --format=json app.profdata | jq 'any(.read_by_clang[]; . == 19)'\n"
                "# Every record\n"
                "profconv show --memory memprof.profraw.1234 --profiled-binary app\n",
    .groups = (const struct option_group *const[]){&options, &reading_options, &binary_options,
                                                   &debug_options, &threshold_options, NULL},
    .run = run,
};
