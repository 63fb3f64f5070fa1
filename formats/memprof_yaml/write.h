/* Writing a heap profile as the YAML that llvm-profdata prints for an indexed file, and reads. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/heap_records.h"

/* `profile` is reduced, and keeps the fields of `schema`. */
void memprof_yaml_write(const struct heap_profile *profile, heap_schema schema,
                        const struct heap_thresholds *thresholds, unsigned threads,
                        struct output *out);

/* The comment lines, from "# MemProfSummary:" on, that open both of LLVM's YAML forms. */
void memprof_yaml_write_summary(const struct heap_summary *summary, struct output *out);
