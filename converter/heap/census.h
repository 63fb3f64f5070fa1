/* How the stacks of a symbolized heap profile use each location. */
#pragma once

#include "converter/session.h"
#include "formats/model/heap_contexts.h"

/* Counted in entries of the inputs, so that it does not matter what has been merged so far. */
struct location_use {
  uint64_t frames;
  /* If it is resolved, the contexts in which it is the innermost such. If it is not, those that
   * have none and for which it is to blame. */
  struct tally contexts;
};

/* One entry for each location of the session, for the caller to free. Also adds what will be kept
 * and dropped to the session's stats. */
struct location_use *heap_take_census(struct session *session,
                                      const struct heap_contexts *contexts);
