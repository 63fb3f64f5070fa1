/* Which addresses an entry or a unit covers. Empty ranges and those of dead code are left out. */
#pragma once

#include "symbolize/dwarf/entry.h"
#include "symbolize/dwarf/range_map.h"

/* Appends the ranges of `entry`, in the order given. False at damage. */
bool entry_ranges(struct dwarf_reader *reader, const struct entry *entry, uint32_t owner,
                  range_list *ranges);

/* Appends what .debug_aranges says, with each unit's index as the owner, and sets `listed` for the
 * units that it speaks of. Damage ends the reading: the units themselves say the same. */
void aranges_read(const struct dwarf_reader *reader, const struct dwarf_file *file, bool *listed,
                  range_list *ranges);
