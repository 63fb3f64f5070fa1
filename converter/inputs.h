/* Turning the paths that a user gives into a job's list of files. */
#pragma once

#include "converter/job.h"
#include "formats/base/arena.h"

/* What the paths of one job have in common. Only the first two fields must be set. */
struct input_search {
  struct job *job;
  struct arena *arena;      /* New paths live here. */
  string_list side_outputs; /* Files that the run writes besides the job's own. */
  string_list consulted;    /* The lists and folders read so far. */
  bool standard_input_taken;
};

void input_search_deinit(struct input_search *search);

/* Adds `path` or, if it is a folder, every profile under it, in a fixed order. A scan skips the
 * job's outputs. A file that cannot be read is added too, for the failure mode to decide on. */
MUST_USE struct error *input_search_add(struct input_search *search, const char *path,
                                        uint32_t weight);

/* Adds `entry`, which reads WEIGHT,PATH. */
MUST_USE struct error *input_search_add_weighted(struct input_search *search, const char *entry);

/* Adds the entries of the list in the file `path`. */
MUST_USE struct error *input_search_add_list(struct input_search *search, const char *path);

/* input_search_add, for a caller that has no use for the rest of a search. */
MUST_USE struct error *job_add_input(struct job *job, struct arena *arena, const char *path,
                                     uint32_t weight);
