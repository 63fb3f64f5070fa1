/* From an address in one unit to its frames.
 *
 * Building the index finds the unit's functions and line sequences. What is inlined into a function
 * is decoded when an address first falls into it, and a name when a frame first needs it. */
#pragma once

#include "symbolize/dwarf/entry.h"
#include "symbolize/symbolizer.h"

struct unit_index;

struct index_options {
  const struct symbolizer_options *frames;
  /* Where the linker has folded functions, take the lines of the one that is named. Otherwise take
   * the first, as llvm-symbolizer does. */
  bool match_folded_lines;
};

/* `unit` holds the entries: it is the split unit if there is one. Null at damage. */
struct unit_index *unit_index_build(struct dwarf_reader *reader, struct dwarf_unit *unit,
                                    struct arena *arena);

/* The frames go into the reader's chain arena. The index grows into `arena`, which must last as
 * long. */
struct frame_chain unit_index_look_up(struct dwarf_reader *reader, struct unit_index *index,
                                      struct arena *arena, const struct index_options *options,
                                      uint64_t addr);
