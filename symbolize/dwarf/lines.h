/* From an address to its row in a line table.
 *
 * The program is run once, keeping only where each sequence lies and the state of the machine every
 * few rows. A lookup resumes from the last such checkpoint before its address. */
#pragma once

#include "formats/base/keyed.h"
#include "symbolize/dwarf/line_skim.h"

struct line_table {
  const struct line_header *header;
  const struct line_checkpoint *checkpoints;
  const struct line_sequence *sequences;
  const struct keyed *by_end; /* The end of each sequence, and its number. */
  size_t sequence_count;
};

/* False at damage. */
bool line_table_build(struct dwarf_reader *reader, struct dwarf_unit *unit, struct arena *arena,
                      struct line_table *table);

/* The first sequence that ends above `addr`, as a position in `by_end`; NO_INDEX if there is none
 * or it starts above `addr` too. */
uint32_t line_table_find(const struct line_table *table, uint64_t addr);

/* Whether the sequence after the one at `position` covers exactly the same code, as when the linker
 * has folded identical functions. */
bool line_table_has_twin(const struct line_table *table, uint32_t position);

struct line_row line_table_first_row(const struct line_table *table, uint32_t position);

/* The last row at or below `addr` in the sequence at `position`, which covers it. */
struct line_row line_table_row(struct dwarf_reader *reader, const struct line_table *table,
                               uint32_t position, uint64_t addr);
