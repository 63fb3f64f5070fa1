/* Cutting a symbolized heap profile down to what a compiler can use. */
#pragma once

#include "converter/session.h"
#include "formats/model/heap_profile.h"

/* Drops the locations that are not resolved and the contexts left empty, counting both in the
 * session's stats, then merges equal contexts and completes the call sites. The result is what
 * heap_profile.h calls reduced. Its chains keep the names and lines of one location they came from.
 *
 * A copy of the contexts made before stays valid with the session's code table. If
 * `moved_to` is not null it receives the new index of each old context, or NO_INDEX. */
void heap_reduce(struct session *session, struct heap_profile *profile, uint32_t *moved_to);

/* heap_reduce, and an error that names `inputs` if that leaves nothing. */
MUST_USE struct error *heap_reduce_usable(struct session *session, struct input_span inputs,
                                          struct heap_profile *profile);

/* What a user can do about contexts that are dropped for this reason. */
const char *heap_drop_remedy(enum location_state reason);

/* For a stack without a resolved location: the one whose state is the reason for dropping it, or
 * NO_INDEX if the stack is empty. */
uint32_t heap_blame(const struct code_table *code, struct stack stack);
