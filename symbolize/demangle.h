/* Linkage names as people read them. */
#pragma once

#include "formats/base/arena.h"

/* `name` demangled into `arena`, or `name` itself if it is not a mangled one. */
const char *demangle(struct arena *arena, const char *name);
