/* Running a stretch of a line program without stopping at its rows.
 *
 * An interpreter spends most of its time on mispredicted branches. Here a small automaton takes the
 * common opcodes a byte at a time with no branch, which is several times as fast. */
#pragma once

#include "symbolize/dwarf/line_header.h"

struct line_row {
  uint64_t addr;
  uint32_t file, line, column, discriminator;
};

/* The automaton for the programs that are encoded as `header` says. */
const struct line_skimmer *line_skimmer_get(struct dwarf_reader *reader,
                                            const struct line_header *header);

/* Runs whole opcodes from the next few dozen bytes, and stops before any that is unusual or ends
 * the sequence. It updates all of `row` but the discriminator. */
void line_skim(const struct line_skimmer *skimmer, struct cursor *c, struct line_row *row);
