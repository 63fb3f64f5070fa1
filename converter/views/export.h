/* Converting heap or CPU profiles to the formats that people look at. */
#pragma once

#include "converter/session.h"
#include "formats/base/output.h"

/* Reads `inputs` and writes OUTPUT_PPROF, OUTPUT_FOLDED or OUTPUT_HTML. */
MUST_USE struct error *view_export(struct session *session, struct input_span inputs,
                                   enum profile_family family, enum output_format format,
                                   struct output *out);
