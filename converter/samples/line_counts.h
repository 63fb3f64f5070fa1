/* From the counts of instructions to those of source lines: the last step towards a sample profile.
 */
#pragma once

#include "converter/samples/flow.h"
#include "formats/model/sample_profile.h"

/* Fills the empty `profile` from one binary. Fails if the binary lacks the debug info for that. */
MUST_USE struct error *line_counts_build(struct session *session, const struct binary_flows *flows,
                                         struct sample_profile *profile);
