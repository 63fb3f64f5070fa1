/* A conversion together with the files that describe it. The command line and the C library both
 * convert through this. */
#pragma once

#include "converter/inputs.h"
#include "converter/session.h"

/* Any of these may be null. */
struct side_outputs {
  const char *stats_path;
  const char *depfile_path;
  const char *depfile_target; /* Null stands for the job's output. */
};

/* Refuses outputs that collide, or that would replace what was surely not meant, and has `search`
 * skip them. Call it before adding inputs. */
MUST_USE struct error *publish_check(struct input_search *search, const struct side_outputs *sides);

/* Runs the search's job and writes the side outputs. If all went well, calls `done`, unless that
 * is null. */
MUST_USE struct error *publish(const struct input_search *search, const struct side_outputs *sides,
                               void (*done)(void *context, const struct session *session),
                               void *context);
