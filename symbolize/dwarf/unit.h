/* The units of one file's .debug_info, as far as their headers tell. */
#pragma once

#include "formats/base/memory.h"
#include "symbolize/dwarf/form.h"
#include "symbolize/dwarf/sections.h"

#include <stdatomic.h>

struct dwarf_unit {
  const struct dwarf_file *file;
  uint64_t offset, root_offset, end; /* In .debug_info. */
  uint64_t abbrev_offset;
  uint64_t dwo_id; /* Before version 5, the root entry holds it instead. */
  struct dwarf_encoding encoding;

  /* Decoded on first use. An entry may refer into any unit, so two threads can get here at once;
   * both then decode the same thing, and either result serves. */
  const struct unit_root *_Atomic root;
  const struct abbrev_table *_Atomic abbrevs;
  const struct line_header *_Atomic lines;
};

/* It must not move once its units are listed. */
struct dwarf_file {
  struct dwarf_sections sections;
  VEC(struct dwarf_unit) units;        /* In order. Type units are left out. */
  bool has_damaged_header;             /* Some unit is missing from the list. */
  const struct dwarf_file *supplement; /* What dwz moved out of it; may be null. */
  struct dwarf_unit *skeleton;         /* For a split file: the unit that led to it. */
};

/* Lists the units of `file->sections`. */
void dwarf_file_list_units(struct dwarf_file *file);
void dwarf_file_deinit(struct dwarf_file *file);

/* The unit that holds `offset` of .debug_info, or null. */
struct dwarf_unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset);

/* A cursor over .debug_info that stands at `offset` and ends with the unit. */
static inline struct cursor unit_cursor(const struct dwarf_unit *unit, uint64_t offset) {
  struct cursor c = dwarf_cursor(&unit->file->sections, DEBUG_INFO, 0);
  c.size = unit->end;
  cursor_seek(&c, offset);
  return c;
}

/* The unit whose line table this one's file numbers refer to. */
static inline struct dwarf_unit *unit_with_lines(struct dwarf_unit *unit) {
  return unit->file->skeleton ? unit->file->skeleton : unit;
}
