/* Rendering the pieces of a large output on several threads. */
#pragma once

#include "formats/base/output.h"

/* Appends what render(context, i, piece) writes for each i below `count`, in order. While one
 * thread writes, the others render. A piece should be a few hundred KB, to stay in the cache. */
void output_parallel(struct output *out, unsigned threads, size_t count,
                     void (*render)(void *context, size_t index, struct output *piece),
                     void *context);
