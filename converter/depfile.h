/* Dependency files, in the syntax that Make and Ninja share. */
#pragma once

#include "formats/base/memory.h"
#include "formats/base/output.h"

/* Writes that `target` depends on `paths`, each once. Leaves out the target itself, standard
 * input, pipes and devices. Fails for a name that the syntax cannot hold. */
MUST_USE struct error *depfile_write(struct output *out, const char *target,
                                     const string_list *paths);
