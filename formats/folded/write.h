/* Writing folded stacks, the text that flame graph tools read: "main;parse;grow 4096". */
#pragma once

#include "formats/base/output.h"
#include "formats/model/stack_names.h"

/* One line for each distinct path of names, sorted, weighted by the default measure. */
void folded_write(const struct stack_profile *profile, const struct stack_names *names,
                  unsigned threads, struct output *out);
