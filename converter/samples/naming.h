/* Turns the sites of a recording into locations of the session, for the views.
 *
 * A location in a binary is left for session_symbolize. Others are named here, from simpleperf's
 * own tables, JIT maps and kallsyms. */
#pragma once

#include "converter/samples/replay.h"

/* What serves all recordings of a run. */
struct naming {
  struct stream *kallsyms_text; /* Of --kallsyms, which may be /proc/kallsyms or a pipe. */
  symbol_list kallsyms;
};

/* Deinitialize `naming` after a failure too. */
MUST_USE struct error *naming_init(struct naming *naming, struct session *session);
void naming_deinit(struct naming *naming);

/* For each site that has a `locations` entry other than NO_INDEX, sets that entry. Call
 * image_search_finish first. */
void naming_locate_sites(const struct naming *naming, struct replay *replay, uint32_t *locations);
