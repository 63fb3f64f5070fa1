/* The stages from heap profiles to one for the compiler. */
#pragma once

#include "converter/session.h"
#include "formats/base/output.h"

/* Reads `inputs` and writes OUTPUT_INDEXED or OUTPUT_YAML. */
MUST_USE struct error *heap_convert(struct session *session, struct input_span inputs,
                                    enum output_format format, struct output *out);
