/* Finding the line that an allocation should be charged to.
 *
 * The leaf of most contexts is in std::allocator. The site is the first frame above it that belongs
 * neither to the standard library nor to a function that only allocates for others. */
#pragma once

#include "formats/base/error.h"
#include "formats/model/stack_names.h"

struct site_finder {
  const struct code_table *code;
  const struct stack_names *names;
  const struct named_frame **sites; /* For each location, its innermost frame that can be one. */
};

/* `look_past` is a pattern for more frames to pass over, or null. Deinitialize after a failure
 * too. */
MUST_USE struct error *site_finder_init(struct site_finder *finder, const struct code_table *code,
                                        const struct stack_names *names, const char *look_past);
void site_finder_deinit(struct site_finder *finder);

/* Where no frame qualifies, the innermost that the compiler sees, or the one it is dropped for. */
const struct named_frame *site_of(const struct site_finder *finder, struct stack stack);
