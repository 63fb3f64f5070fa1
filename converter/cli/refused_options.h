/* The options of `llvm-profdata merge` that do not apply to what we write. */
#pragma once

#include "converter/cli/command.h"

#define REFUSED(option, reason) {.name = (option), .kind = OPTION_REFUSED, .help = (reason)}

extern const struct option_group refused_merge_options;
