#include "symbolize/dwarf/ranges.h"

#include <dwarf.h>

struct range_sink {
  struct dwarf_reader *reader;
  const struct dwarf_unit *unit;
  uint32_t owner;
  range_list *ranges;
};

static void add_range(const struct range_sink *sink, uint64_t start, uint64_t end) {
  if (reader_is_live(sink->reader, start, end))
    vec_push(sink->ranges, (struct owned_range){start, end, sink->owner});
}

/* The address of all ones, which linkers also give to dead code. */
static uint64_t last_address(const struct dwarf_unit *unit) {
  return UINT64_MAX >> (64 - (8 * unit->encoding.addr_size));
}

/* Offsets from the base address of dead code could otherwise land in live code. */
static void add_offsets(const struct range_sink *sink, uint64_t base, uint64_t start,
                        uint64_t end) {
  if (base < last_address(sink->unit) - 1)
    add_range(sink, base + start, base + end);
}

/* Before version 5: pairs of offsets from a base address, up to a pair of zeros. */
static void read_pairs(const struct range_sink *sink, struct cursor *c) {
  const struct dwarf_unit *unit = sink->unit;
  uint64_t base = unit->root->base_addr;
  for (;;) {
    uint64_t start = cursor_uint(c, unit->encoding.addr_size);
    uint64_t end = cursor_uint(c, unit->encoding.addr_size);
    if ((!start && !end) || c->failed)
      return;
    if (start == last_address(unit))
      base = end;
    else
      add_offsets(sink, base, start, end);
  }
}

static uint64_t read_address(const struct range_sink *sink, struct cursor *c, bool is_indexed) {
  if (!is_indexed)
    return cursor_uint(c, sink->unit->encoding.addr_size);
  uint64_t addr = 0;
  struct value index = {VALUE_ADDRX, cursor_uleb(c)};
  c->failed |= !unit_address(sink->reader, sink->unit, index, &addr);
  return addr;
}

static void read_rnglist(const struct range_sink *sink, struct cursor *c) {
  uint64_t base = sink->unit->root->base_addr;
  for (;;) {
    uint8_t kind = cursor_u8(c);
    bool is_indexed = kind <= DW_RLE_startx_length;
    uint64_t start;
    switch (kind) {
    case DW_RLE_end_of_list:
      return;
    case DW_RLE_base_addressx:
    case DW_RLE_base_address:
      base = read_address(sink, c, is_indexed);
      break;
    case DW_RLE_offset_pair:
      start = cursor_uleb(c);
      add_offsets(sink, base, start, cursor_uleb(c));
      break;
    case DW_RLE_startx_endx:
    case DW_RLE_start_end:
      start = read_address(sink, c, is_indexed);
      add_range(sink, start, read_address(sink, c, is_indexed));
      break;
    case DW_RLE_startx_length:
    case DW_RLE_start_length:
      start = read_address(sink, c, is_indexed);
      add_range(sink, start, start + cursor_uleb(c));
      break;
    default:
      c->failed = true;
    }
  }
}

static struct cursor list_cursor(struct dwarf_unit *unit, struct value list) {
  const struct unit_root *root = unit->root;
  if (unit->encoding.version < 5)
    return dwarf_cursor(&unit_with_lines(unit)->file->sections, DEBUG_RANGES,
                        root->ranges_base + list.number);
  if (list.class != VALUE_RNGLISTX)
    return dwarf_cursor(&unit->file->sections, DEBUG_RNGLISTS, list.number);
  struct cursor c = dwarf_cursor(&unit->file->sections, DEBUG_RNGLISTS, root->rnglists_base);
  cursor_take(&c, MIN(list.number, UINT32_MAX) * unit->encoding.offset_size);
  cursor_seek(&c, root->rnglists_base + cursor_uint(&c, unit->encoding.offset_size));
  return c;
}

bool entry_ranges(struct dwarf_reader *reader, const struct entry *entry, uint32_t owner,
                  range_list *ranges) {
  struct range_sink sink = {reader, entry->unit, owner, ranges};
  uint64_t low_pc;
  if (entry_has(entry, FIELD_HIGH_PC) &&
      unit_address(reader, entry->unit, entry_value(entry, FIELD_LOW_PC), &low_pc)) {
    uint64_t high_pc = low_pc + entry_number(entry, FIELD_HIGH_PC);
    unit_address(reader, entry->unit, entry_value(entry, FIELD_HIGH_PC), &high_pc);
    add_range(&sink, low_pc, high_pc);
  } else if (entry_has(entry, FIELD_RANGES)) {
    struct cursor c = list_cursor(entry->unit, entry_value(entry, FIELD_RANGES));
    size_t start = c.pos;
    size_t old_count = ranges->count;
    if (entry->unit->encoding.version < 5)
      read_pairs(&sink, &c);
    else
      read_rnglist(&sink, &c);
    if (c.failed)
      reader_fail(reader, "a list of ranges that cannot be decoded");
    reader_spend(reader, c.pos - start + ((ranges->count - old_count) * sizeof *ranges->items));
  }
  return !reader->problem;
}

/* A set: length, version, the unit's offset, address size, segment size, padding up to a multiple
 * of a pair's size, then pairs of address and length. */
void aranges_read(const struct dwarf_reader *reader, const struct dwarf_file *file, bool *listed,
                  range_list *ranges) {
  struct cursor section = dwarf_cursor(&file->sections, DEBUG_ARANGES, 0);
  while (cursor_left(&section)) {
    size_t start = section.pos;
    uint8_t offset_size;
    struct cursor c = dwarf_read_unit_length(&section, &offset_size);
    cursor_u16(&c);
    uint64_t unit_offset = cursor_uint(&c, offset_size);
    uint8_t addr_size = cursor_u8(&c);
    uint8_t segment_size = cursor_u8(&c);
    const struct dwarf_unit *unit = dwarf_file_unit_at(file, unit_offset);
    if (c.failed || !unit || unit->offset != unit_offset || addr_size != unit->encoding.addr_size ||
        segment_size)
      continue;
    uint32_t owner = (uint32_t)(unit - file->units.items);
    size_t pair_size = 2 * (size_t)addr_size;
    listed[owner] = true;
    cursor_take(&c, (start - c.pos) & (pair_size - 1));
    while (cursor_left(&c) >= pair_size) {
      uint64_t addr = cursor_uint(&c, addr_size);
      uint64_t end = addr + cursor_uint(&c, addr_size);
      if (reader_is_live(reader, addr, end))
        vec_push(ranges, (struct owned_range){addr, end, owner});
    }
  }
}
