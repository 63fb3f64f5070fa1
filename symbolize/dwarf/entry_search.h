/* Finding the few entries of some kinds among the many of a unit. `kinds` is a set of entry_kind.
 */
#pragma once

#include "symbolize/dwarf/entry.h"

typedef VEC(uint64_t) offset_list;

/* Appends the offsets of all such entries of a unit, in order. False at damage. */
bool entry_search_unit(struct dwarf_reader *reader, struct dwarf_unit *unit, unsigned kinds,
                       offset_list *offsets);

/* Visits, in order, such entries below one. */
struct entry_walk {
  struct dwarf_reader *reader;
  struct dwarf_unit *unit;
  size_t pos;
  int64_t next_depth;
  /* Of the entry given last: */
  int64_t depth;      /* 1 for a child of the top entry. */
  int64_t open_depth; /* Earlier entries this deep or deeper are not its ancestors. */
};

struct entry_walk entry_walk_below(struct dwarf_reader *reader, const struct entry *top);

/* Reads the ranges of the next entry. False at the end, or at damage. */
bool entry_walk_next(struct entry_walk *walk, unsigned kinds, struct entry *entry);
