/* The data access part of a version 4 section. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/data_access.h"

/* The bytes do not depend on where in the file they go. */
void data_access_write(const struct data_access *data, struct output *out);
