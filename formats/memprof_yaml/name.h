/* Writing the name of a symbol or a file into YAML. */
#pragma once

#include "formats/base/output.h"

/* Writes `name`, which has a zero byte after it, and ends the line. It is quoted unless no reader
 * could take it for anything else. YAML cannot hold a byte that is not UTF-8: that becomes the
 * character of the same number. */
void memprof_yaml_write_name(struct bytes name, struct output *out);
