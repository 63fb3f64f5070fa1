/* Writing pprof's format: one gzipped protobuf message, perftools.profiles.Profile. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/stack_names.h"

/* One sample for each row. Addresses are ELF addresses, so each mapping starts at 0. */
void pprof_write(const struct stack_profile *profile, const struct stack_names *names,
                 struct output *out);
