#include "converter/cli/refused_options.h"

static const char for_counters[] =
    "this option of llvm-profdata is for instrumentation counters, which profconv only carries "
    "over; leave it out, or apply it with llvm-profdata to that profile first";
static const char for_sample_files[] =
    "this option of llvm-profdata is for reworking sample profiles; leave it out, or run "
    "'llvm-profdata merge --sample' with it on the result";
static const char for_correlation[] =
    "this option of llvm-profdata is for correlating instrumentation counters; name the binary "
    "with --profiled-binary instead";
static const char for_filtering[] =
    "profconv does not filter or rename functions, nor does llvm-profdata in a heap profile; "
    "leave this option out";
static const char for_llvm_itself[] =
    "this option is for debugging LLVM's tools; --verbose tells what profconv did";

static const struct cli_option refused[] = {
    REFUSED("sparse", for_counters),
    REFUSED("keep-vtable-symbols", for_counters),
    REFUSED("instr-prof-cold-threshold", for_counters),
    REFUSED("suppl-min-size-threshold", for_counters),
    REFUSED("supplement-instr-with-sample", for_counters),
    REFUSED("temporal-profile-max-trace-length", for_counters),
    REFUSED("temporal-profile-trace-reservoir-size", for_counters),
    REFUSED("zero-counter-threshold", for_counters),

    REFUSED("compress-all-sections", for_sample_files),
    REFUSED("convert-sample-profile-layout", for_sample_files),
    REFUSED("drop-profile-symbol-list", for_sample_files),
    REFUSED("gcc", for_sample_files),
    REFUSED("gen-partial-profile", for_sample_files),
    REFUSED("output-size-limit", for_sample_files),
    REFUSED("prof-sym-list", for_sample_files),
    REFUSED("sample-frame-depth-for-cold-context", for_sample_files),
    REFUSED("sample-merge-cold-context", for_sample_files),
    REFUSED("sample-trim-cold-context", for_sample_files),
    REFUSED("split-layout", for_sample_files),
    REFUSED("use-md5", for_sample_files),

    REFUSED("binary-file", for_correlation),
    REFUSED("correlate", for_correlation),
    REFUSED("debug-info", for_correlation),
    REFUSED("max-debug-info-correlation-warnings", for_correlation),

    REFUSED("function", for_filtering),
    REFUSED("no-function", for_filtering),
    {.name = "remapping-file", .alias = "r", .kind = OPTION_REFUSED, .help = for_filtering},

    REFUSED("print-all-options", for_llvm_itself),
    REFUSED("print-options", for_llvm_itself),
};

const struct option_group refused_merge_options = OPTION_GROUP("", refused);
