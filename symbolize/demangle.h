/* Linkage names as people read them, spelled as LLVM's tools spell them. */
#pragma once

#include "formats/base/arena.h"

/* The demangler recurses as deeply as a name nests, so a longer one is left as it is. So is one
 * whose result takes more room than this. */
enum { DEMANGLE_MAX_LENGTH = 8192, DEMANGLE_MAX_RESULT = 2 << 20 };

/* A quick test that most plain names fail. `name` may be null. */
static inline bool may_be_mangled(const char *name) {
  return name && name[0] == '_' &&
         (name[1] == 'Z' || name[1] == 'R' || name[1] == 'D' || name[1] == '_');
}

/* A C++, Rust or D `name` demangled into `arena`, or `name` itself if it is not a mangled one. */
const char *demangle(struct arena *arena, const char *name);
