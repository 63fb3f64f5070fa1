/* The DWARF sections of one object that a lookup needs, decompressed. */
#pragma once

#include "formats/base/cursor.h"
#include "symbolize/object.h"

enum dwarf_section {
  DEBUG_INFO,
  DEBUG_LINE,
  DEBUG_STR,
  DEBUG_ABBREV,
  DEBUG_LINE_STR,
  DEBUG_STR_OFFSETS,
  DEBUG_ADDR,
  DEBUG_RANGES,
  DEBUG_RNGLISTS,
  DEBUG_ARANGES,
  DEBUG_CU_INDEX,
  DEBUG_SECTION_COUNT
};

struct dwarf_sections {
  struct bytes bytes[DEBUG_SECTION_COUNT]; /* The string sections are string tables. */
  void *buffers[DEBUG_SECTION_COUNT];      /* Owned, where a section was compressed. */
  bool big_endian;
};

enum section_set {
  SECTIONS_PLAIN,
  SECTIONS_SPLIT, /* Those of a .dwo or .dwp file. */
};

bool object_has_dwarf(const struct object *object);

/* Errors name the file. Deinitialize the sections after a failure too. */
MUST_USE struct error *dwarf_sections_load(struct dwarf_sections *sections,
                                           const struct object *object, enum section_set set,
                                           unsigned threads);
void dwarf_sections_deinit(struct dwarf_sections *sections);

uint64_t dwarf_sections_size(const struct dwarf_sections *sections);

/* A cursor over a whole section, standing at `offset`. */
static inline struct cursor dwarf_cursor(const struct dwarf_sections *sections,
                                         enum dwarf_section section, uint64_t offset) {
  struct cursor c = cursor_over(sections->bytes[section]);
  c.big_endian = sections->big_endian;
  cursor_seek(&c, offset);
  return c;
}

/* Reads the length that starts a unit or table, which also tells DWARF64 from DWARF32. Gives a
 * cursor with the same positions that ends where the unit does, and moves `c` past the unit. */
static inline struct cursor dwarf_read_unit_length(struct cursor *c, uint8_t *offset_size) {
  uint64_t length = cursor_u32(c);
  *offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
  if (length == UINT32_MAX)
    length = cursor_u64(c);
  struct cursor unit = *c;
  cursor_take(c, length);
  unit.size = c->pos;
  unit.failed = c->failed;
  return unit;
}
