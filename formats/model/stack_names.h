/* What people read for each location and label of a stack profile.
 *
 * Every string here is valid UTF-8 without control characters, so a writer need only escape what
 * its own syntax reserves. converter/views/naming.h fills the table in. */
#pragma once

#include "formats/model/stack_profile.h"

/* A function, a label, or "module+0x1234" for code that has no name. */
struct display_name {
  const char *full;  /* Demangled. */
  const char *brief; /* Without the return type, the parameters and long template arguments. */
};

struct named_frame {
  uint32_t name;
  uint32_t file;                     /* NO_INDEX if unknown. */
  uint32_t line, column, start_line; /* 0 if unknown. */
  uint32_t line_offset;              /* All that places a frame whose function was not found. */
  const char *linkage_name;
};

/* Has at least one frame, unless location_is_owner. */
struct named_location {
  const struct named_frame *frames; /* Innermost first. */
  uint32_t count;
  uint32_t module; /* The location's own or, for a bare chain, where its names were found. */
};

struct stack_names {
  VEC(struct display_name) list; /* Distinct, and sorted by `full`. */
  struct interner files;
  struct named_location *locations; /* By the code table's numbers. */
  const char **module_paths;        /* Likewise. A build id stands in for an unknown path. */
  uint32_t *labels;                 /* The name of each row's label, or NO_INDEX. */
  struct named_frame unknown;       /* Stands for an empty stack. */
  struct arena arena;
};

void stack_names_deinit(struct stack_names *names);

/* Null for NO_INDEX. */
static inline const char *stack_names_file(const struct stack_names *names, uint32_t file) {
  return file == NO_INDEX ? NULL : (const char *)names->files.keys.items[file].data;
}

/* By name, then by position. */
int named_frame_compare(const struct stack_names *names, const struct named_frame *a,
                        const struct named_frame *b);

/* Gives the frames of a stack from the leaf to the root, with inline chains expanded. */
struct frame_walk {
  const struct stack_names *names;
  struct stack rest;
  struct named_location current;
  uint32_t location; /* Of the frame given last. */
};

static inline struct frame_walk frame_walk_start(const struct stack_names *names,
                                                 struct stack stack) {
  return (struct frame_walk){.names = names, .rest = stack};
}

/* Null at the end. Afterwards, `current.count` is not zero if the frame was inlined. */
static inline const struct named_frame *frame_walk_next(struct frame_walk *walk) {
  while (walk->current.count == 0) {
    if (walk->rest.depth == 0)
      return NULL;
    walk->location = walk->rest.locations[--walk->rest.depth];
    walk->current = walk->names->locations[walk->location];
  }
  walk->current.count--;
  return walk->current.frames++;
}
