/* Writing a heap profile as the YAML that llvm-profdata prints for an indexed file, and reads. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/heap_profile.h"

/* `profile` is reduced, and keeps the fields of `schema`. */
void memprof_yaml_write(const struct heap_profile *profile, heap_schema schema,
                        const struct heap_thresholds *thresholds, struct output *out);
