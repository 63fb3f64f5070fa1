/* The stages for perf.data inputs. */
#pragma once

#include "converter/session.h"
#include "formats/base/output.h"
#include "formats/model/stack_profile.h"

#include <jansson.h>

/* Reads `inputs` and writes LLVM's sample profile: OUTPUT_SAMPLE or OUTPUT_SAMPLE_TEXT. */
MUST_USE struct error *samples_convert(struct session *session, struct input_span inputs,
                                       enum output_format format, struct output *out);

/* Reads `inputs` into symbolized stacks for a view. What the rows borrow is in the session's code
 * table. The caller deinitializes `stacks`, after a failure too. */
MUST_USE struct error *samples_load_stacks(struct session *session, struct input_span inputs,
                                           struct stack_profile *stacks);

/* Adds the facts of one recording to the JSON object `facts`. Needs no binary. */
MUST_USE struct error *samples_describe(struct session *session, const char *path,
                                        struct stream *stream, json_t *facts);
