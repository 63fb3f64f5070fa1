/* Split DWARF: the other half of a skeleton unit, in a .dwo file or a .dwp package. */
#pragma once

#include "symbolize/dwarf/entry.h"

/* All zeros is a closed one. */
struct dwarf_package {
  struct object *object;
  struct dwarf_sections sections;
};

/* Errors name the file. */
MUST_USE struct error *dwarf_package_open(struct dwarf_package *package, const char *path,
                                          unsigned threads);
void dwarf_package_close(struct dwarf_package *package);

/* Where split units are looked for, besides the paths that skeletons record. */
struct split_search {
  struct dwarf_package package; /* May be closed. */
  const char *binaries[2];      /* Beside these: the binary and its debug file. */
};

struct split_unit {
  struct dwarf_unit *unit; /* Null if it was not found. */
  const char *misses;      /* Then: each place tried, and what was wrong with it. */
  struct object *object;   /* The .dwo file, if it came from one. */
  struct dwarf_file file;
};

bool unit_is_skeleton(const struct unit_root *root);

/* The result is in the reader's arena. Any number of threads may share `search`. */
struct split_unit *split_unit_open(struct dwarf_reader *reader, struct dwarf_unit *skeleton,
                                   const struct split_search *search);
void split_unit_close(struct split_unit *split);
