/* Finding what people should read for each location. */
#pragma once

#include "converter/session.h"
#include "formats/model/stack_names.h"

/* Names every location that the session has now, and the labels of `profile`, which may be null.
 * Frames that have only a GUID are looked for among the functions of the session's binaries.
 * Deinitialize `names` after a failure too. */
MUST_USE struct error *stack_names_init(struct stack_names *names, struct session *session,
                                        const struct stack_profile *profile);

/* What follows the last slash. */
const char *base_name(const char *path);
