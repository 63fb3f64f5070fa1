/* Libraries that are loaded on first use, because linking them would slow every start. */
#pragma once

#include "formats/base/error.h"

/* A function to look up, and where its pointer goes in the caller's struct of pointers. */
struct library_function {
  const char *name;
  size_t offset;
};

/* For a `type` whose members are named after the functions: __typeof__(f) *f. */
#define LIBRARY_FUNCTION(type, function) {#function, offsetof(type, function)}

/* Fills in `pointers`. The library stays loaded until the process ends. Errors name it. */
MUST_USE struct error *shared_library_load(const char *soname,
                                           const struct library_function *functions, size_t count,
                                           void *pointers);
