/* A search for one file, which remembers where it has looked. All zeros is a new search. */
#pragma once

#include "formats/base/interner.h"
#include "symbolize/object.h"

struct candidates {
  struct interner paths;
  char *misses; /* Each place tried, and what was wrong with a file found there. Null if none. */
};

/* Opens `name` under `directory`, which may be null. Gives null if that was tried before, or is not
 * a regular ELF file. */
struct object *candidates_open(struct candidates *candidates, const char *directory,
                               const char *name);

/* `why` may be null, for a place that holds nothing. */
void candidates_note_miss(struct candidates *candidates, const char *place, const char *why);

/* Notes the miss and closes `object`. Gives null. */
struct object *candidates_reject(struct candidates *candidates, struct object *object,
                                 const char *why);

void candidates_deinit(struct candidates *candidates);

/* The folder that holds the file at `path`, with symbolic links followed if `real`. */
const char *directory_of(struct arena *arena, const char *path, bool real);
