/* Shortening demangled names, most of whose length is types. */
#pragma once

#include "formats/base/arena.h"

/* "std::vector<...>::push_back" for a name with a return type, template arguments and parameters.
 * Short template arguments stay. A name that it cannot take apart is returned as it is. */
const char *brief_name(struct arena *arena, const char *full);
