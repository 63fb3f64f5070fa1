/* The DataAccessProfiles part of a YAML profile. */
#pragma once

#include "formats/base/output.h"
#include "formats/memprof_yaml/items.h"
#include "formats/model/data_access.h"

/* Adds the value that comes next to `*data`, which may be null. */
void data_access_yaml_read(struct items *items, struct data_access **data);

/* The lines that LLVM adds to the summary comment, and the part itself with its key. */
void data_access_yaml_write_summary(const struct data_listing *listing, struct output *out);
void data_access_yaml_write(const struct data_listing *listing, struct output *out);
