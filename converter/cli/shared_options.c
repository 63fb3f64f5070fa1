/* The options that several commands take, and the inputs that they name. */
#include "converter/cli/command.h"

#define AT(field) offsetof(struct cli_settings, field)

static const char *const failure_modes[] = {
    [FAIL_IF_ANY] = "any", [FAIL_IF_ALL] = "all", [FAIL_NEVER] = "warn", NULL};

static const struct cli_option inputs[] = {
    {.name = "input-files",
     .alias = "f",
     .value = "FILE",
     .help = "Also read the inputs that FILE lists, one [WEIGHT,]PATH a line",
     .kind = OPTION_LIST,
     .offset = AT(input_lists)},
    {.name = "weighted-input",
     .value = "WEIGHT,FILE",
     .help = "Also read FILE, and count it WEIGHT times",
     .kind = OPTION_LIST,
     .offset = AT(weighted_inputs)},
    {.name = "failure-mode",
     .value = "MODE",
     .help = "With any, the default, one bad input fails the run; with all or warn it is named and "
             "skipped",
     .kind = OPTION_CHOICE,
     .offset = AT(job.failure_mode),
     .choices = failure_modes},
    {.name = "num-threads",
     .alias = "j",
     .value = "N",
     .help = "Use at most N threads; the default, 0, is one for each core",
     .kind = OPTION_UNSIGNED,
     .offset = AT(job.threads)},
};

static const struct cli_option binaries[] = {
    {.name = "profiled-binary",
     .value = "FILE",
     .help = "A program or library that was profiled; repeat it for each",
     .kind = OPTION_LIST,
     .offset = AT(job.binaries)},
    {.name = "binary-dir",
     .value = "DIR",
     .help = "Find the profiled binaries under DIR by their build ids; may be repeated",
     .kind = OPTION_LIST,
     .offset = AT(job.binary_dirs)},
    {.name = "runtime-file",
     .value = "NAME",
     .help = "Also drop the frames in source files of this base name, as is done for the "
             "profiler's own; may be repeated",
     .kind = OPTION_LIST,
     .offset = AT(job.runtime_files)},
};

static const struct cli_option debug[] = {
    {.name = "debug-file-directory",
     .value = "DIR",
     .help = "Look for separate debug files under DIR instead of /usr/lib/debug; may be repeated",
     .kind = OPTION_LIST,
     .offset = AT(job.debug_search.directories)},
    {.name = "dwp",
     .value = "FILE",
     .help = "The package of split DWARF, if it is not BINARY.dwp",
     .kind = OPTION_TEXT,
     .offset = AT(job.debug_search.dwp_path)},
    {.name = "debuginfod",
     .help = "Ask the servers in DEBUGINFOD_URLS for missing debug info",
     .kind = OPTION_FLAG,
     .offset = AT(job.debug_search.use_debuginfod)},
};

static const struct cli_option thresholds[] = {
    {.name = "memprof-lifetime-access-density-cold-threshold",
     .value = "X",
     .help = "Cold memory has fewer than X accesses per byte per second (0.05)",
     .kind = OPTION_FLOAT,
     .offset = AT(job.thresholds.cold_density)},
    {.name = "memprof-ave-lifetime-cold-threshold",
     .value = "SECONDS",
     .help = "Cold memory also lives this long on average (200)",
     .kind = OPTION_UNSIGNED,
     .offset = AT(job.thresholds.cold_lifetime)},
    {.name = "memprof-min-ave-lifetime-access-density-hot-threshold",
     .value = "N",
     .help = "Hot memory has more than N accesses per byte per second (1000)",
     .kind = OPTION_UNSIGNED,
     .offset = AT(job.thresholds.hot_density)},
    {.name = "memprof-use-hot-hints",
     .help = "Tell hot memory from the rest that is not cold",
     .kind = OPTION_FLAG,
     .offset = AT(job.thresholds.use_hot_hints)},
};

const struct option_group input_options = OPTION_GROUP("Inputs", inputs);
const struct option_group reading_options = {"Inputs", inputs + 2, COUNT_OF(inputs) - 2};
const struct option_group binary_options = OPTION_GROUP("Binaries", binaries);
const struct option_group debug_options = OPTION_GROUP("Debug info", debug);
const struct option_group threshold_options =
    OPTION_GROUP("Cold and hot, as clang's options of the same names", thresholds);

struct error *cli_gather_inputs(struct cli_settings *settings) {
  struct input_search *search = &settings->search;
  struct error *err = NULL;
  for (size_t i = 0; !err && i < settings->operands.count; i++)
    err = input_search_add(search, settings->operands.items[i], 1);
  for (size_t i = 0; !err && i < settings->weighted_inputs.count; i++)
    err = error_wrap(input_search_add_weighted(search, settings->weighted_inputs.items[i]),
                     "--weighted-input");
  for (size_t i = 0; !err && i < settings->input_lists.count; i++)
    err = input_search_add_list(search, settings->input_lists.items[i]);
  if (!err && settings->job.inputs.count == 0)
    err = error_create("there is no input profile; name a file, a folder that holds some, or a "
                       "list of them with -f");
  return err;
}
