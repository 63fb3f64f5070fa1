/* The main job: from a job's inputs to its output file, or to one file for each input. */
#pragma once

#include "converter/session.h"
#include "formats/base/output.h"

/* Initializes `session` and runs `job` in it. The caller may then read the session's stats and the
 * files it used, and deinitializes it, after a failure too. A job's single output is left open in
 * `out`, for the caller to commit or discard. */
MUST_USE struct error *convert(const struct job *job, struct session *session, struct output *out);

/* Whether `path` has the name that --output-dir gives to the result for a file beside it. */
bool convert_made_from_sibling(const char *path);
