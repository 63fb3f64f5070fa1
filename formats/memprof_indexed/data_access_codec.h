/* The data access part of a version 4 section. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/data_access.h"

/* The bytes do not depend on where in the file they go. */
void data_access_write(const struct data_access *data, struct output *out);

/* The names of the part may decompress to this many bytes. */
enum { DATA_ACCESS_MAX_NAMES_SIZE = 256 << 20 };

/* Adds the part that starts at `c` to `*data`, which may be null. */
MUST_USE struct error *data_access_read(struct cursor *c, struct data_access **data);
