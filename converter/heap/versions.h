/* Choosing the versions of an indexed profile from what the user asked for and what it must hold.
 */
#pragma once

#include "converter/job.h"
#include "formats/memprof_indexed/versions.h"
#include "formats/model/heap_profile.h"

/* What the options alone ask for. Fails if they are unknown or contradict each other. */
MUST_USE struct error *heap_versions_asked(const struct job *job,
                                           struct indexed_versions *versions);

/* The versions for a reduced profile. Warns of what they cannot hold. */
MUST_USE struct error *heap_versions_for(const struct job *job, const struct heap_profile *profile,
                                         struct indexed_versions *versions);
