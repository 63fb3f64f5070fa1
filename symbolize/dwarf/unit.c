/* A unit's header:
 *   versions 2-4  length, version, abbreviation offset, address size
 *   version 5     length, version, type, address size, abbreviation offset, what the type adds */
#include "symbolize/dwarf/unit.h"

#include <dwarf.h>

/* Gives the unit's type, or 0 if no sound header is at `offset`. */
static uint8_t read_header(const struct dwarf_file *file, uint64_t offset,
                           struct dwarf_unit *unit) {
  struct dwarf_encoding encoding;
  struct cursor section = dwarf_cursor(&file->sections, DEBUG_INFO, offset);
  struct cursor c = dwarf_read_unit_length(&section, &encoding.offset_size);
  uint16_t version = cursor_u16(&c);
  if (version < 2 || version > 5)
    return 0;
  encoding.version = (uint8_t)version;
  uint8_t type = DW_UT_compile;
  uint64_t abbrev_offset;
  if (version == 5) {
    type = cursor_u8(&c);
    encoding.addr_size = cursor_u8(&c);
    abbrev_offset = cursor_uint(&c, encoding.offset_size);
  } else {
    abbrev_offset = cursor_uint(&c, encoding.offset_size);
    encoding.addr_size = cursor_u8(&c);
  }
  uint64_t dwo_id = type == DW_UT_skeleton || type == DW_UT_split_compile ? cursor_u64(&c) : 0;
  if (c.failed || type > DW_UT_split_type ||
      (encoding.addr_size != 2 && encoding.addr_size != 4 && encoding.addr_size != 8) ||
      abbrev_offset >= file->sections.bytes[DEBUG_ABBREV].size)
    return 0;
  *unit = (struct dwarf_unit){.file = file,
                              .offset = offset,
                              .root_offset = c.pos,
                              .end = c.size,
                              .abbrev_offset = abbrev_offset,
                              .dwo_id = dwo_id,
                              .encoding = encoding};
  return type;
}

/* After damage, the first offset from which a sound header leads to another or to the end. */
static uint64_t find_next_unit(const struct dwarf_file *file, uint64_t offset) {
  size_t size = file->sections.bytes[DEBUG_INFO].size;
  struct dwarf_unit unit;
  for (; offset < size; offset++)
    if (read_header(file, offset, &unit) &&
        (unit.end == size || read_header(file, unit.end, &unit)))
      break;
  return offset;
}

static bool is_padding(const struct dwarf_file *file, uint64_t offset) {
  struct cursor c = dwarf_cursor(&file->sections, DEBUG_INFO, offset);
  return !cursor_u32(&c);
}

void dwarf_file_list_units(struct dwarf_file *file) {
  size_t size = file->sections.bytes[DEBUG_INFO].size;
  uint64_t offset = 0;
  uint64_t search_from = 0;
  while (offset < size) {
    struct dwarf_unit unit;
    uint8_t type = read_header(file, offset, &unit);
    if (type) {
      if (type != DW_UT_type && type != DW_UT_split_type)
        vec_push(&file->units, unit);
      search_from = unit.root_offset;
      offset = unit.end;
      continue;
    }
    /* The fault may be in the length of the unit before, so the search starts inside that. */
    uint64_t next = find_next_unit(file, search_from);
    file->has_damaged_header |= next < offset || !is_padding(file, offset);
    if (file->units.count) {
      struct dwarf_unit *last = &file->units.items[file->units.count - 1];
      last->end = MIN(last->end, next);
    }
    offset = next;
  }
}

void dwarf_file_deinit(struct dwarf_file *file) {
  dwarf_sections_deinit(&file->sections);
  vec_deinit(&file->units);
}

struct dwarf_unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset) {
  size_t low = 0;
  size_t high = file->units.count;
  while (low < high) {
    size_t middle = low + ((high - low) / 2);
    struct dwarf_unit *unit = &file->units.items[middle];
    if (offset < unit->offset)
      high = middle;
    else if (offset >= unit->end)
      low = middle + 1;
    else
      return unit;
  }
  return NULL;
}
