#include "converter/cli/command.h"

static const struct cli_option options[] = {
    {.name = "weight",
     .value = "MEASURE",
     .help = "What folded stacks and flame graphs count, and pprof shows first. For heaps: bytes "
             "(the default), count, accesses or lifetime. For perf.data: samples (the default) or "
             "period",
     .kind = OPTION_TEXT,
     .offset = offsetof(struct job, view.measure)},
};

const struct option_group view_options = {"Exports for people", options, COUNT_OF(options)};
