/* What a run read, kept and dropped, for scripts. docs/batches.md describes the fields. */
#pragma once

#include "converter/session.h"
#include "formats/base/output.h"

void stats_write_json(struct output *out, const struct session *session);

/* Whether any stack had an address in the module. Only those are listed. */
bool module_was_hit(const struct module_stats *stats);
