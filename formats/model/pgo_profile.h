/* An indexed instrumentation profile, carried from an input to the output without being decoded. */
#pragma once

#include "formats/base/compiler.h"

struct pgo_profile;

unsigned pgo_profile_container_version(const struct pgo_profile *pgo);

/* Accepts null. */
void pgo_profile_destroy(struct pgo_profile *pgo);
