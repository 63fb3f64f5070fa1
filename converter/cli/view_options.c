#include "converter/cli/view_command.h"

static const struct cli_option options[] = {
    {.name = "weight",
     .value = "MEASURE",
     .help = "What folded stacks and flame graphs count, and pprof shows first. For heaps: bytes "
             "(the default), count, accesses or lifetime. For perf.data: samples (the default) or "
             "period",
     .kind = OPTION_TEXT,
     .offset = offsetof(struct job, view.measure)},
    LOOK_PAST_OPTION,
};

const struct option_group view_options = OPTION_GROUP("Exports for people", options);
