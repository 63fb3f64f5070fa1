/* Keeping a slip in a command line from destroying what cannot be made again. */
#pragma once

#include "converter/session.h"

/* Fails if writing one of `paths` would replace a binary; a raw profile that the job does not read;
 * any profile by a view; or, with an output folder, an input. */
MUST_USE struct error *output_refuse_loss(const struct session *session, const char *const *paths,
                                          size_t count);
