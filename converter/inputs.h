/* Turning the paths that a user gives into a job's list of files. */
#pragma once

#include "converter/job.h"
#include "formats/base/arena.h"

/* Adds `path` or, if it is a folder, every profile under it, in a fixed order. A scan skips the
 * job's own outputs. New paths live in `arena`. */
MUST_USE struct error *job_add_input(struct job *job, struct arena *arena, const char *path,
                                     uint32_t weight);
