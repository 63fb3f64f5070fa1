#include "symbolize/dwarf/entry.h"

#include "symbolize/elf_headers.h"

static const char bad_entry[] = "an entry that cannot be decoded";

static void read_fields(struct cursor *from, struct dwarf_unit *unit,
                        const struct abbrev_steps *reads, struct entry *entry) {
  struct cursor c = *from;
  entry->unit = unit;
  memset(entry->classes, VALUE_ABSENT, sizeof entry->classes);
  for (size_t i = 0; i < reads->count; i++) {
    const struct abbrev_step *step = &reads->items[i];
    cursor_take(&c, step->gap);
    struct value value = form_read(&c, step->form, unit->encoding);
    entry->classes[step->field] = (uint8_t)value.class;
    entry->numbers[step->field] = value.number | step->implicit_const;
  }
  cursor_take(&c, reads->gap);
  *from = c;
}

static struct cursor abbrev_cursor(const struct dwarf_unit *unit) {
  return dwarf_cursor(&unit->file->sections, DEBUG_ABBREV, unit->abbrev_offset);
}

/* The tables of a split unit have no attributes to locate them: each starts past its header. */
static void set_bases(struct unit_root *root, const struct dwarf_unit *unit) {
  const struct dwarf_unit *skeleton = unit->file->skeleton;
  if (!skeleton) {
    root->addr_base = entry_number(&root->entry, FIELD_ADDR_BASE);
    root->str_offsets_base = entry_number(&root->entry, FIELD_STR_OFFSETS_BASE);
    root->rnglists_base = entry_number(&root->entry, FIELD_RNGLISTS_BASE);
    return;
  }
  const struct unit_root *outer = skeleton->root;
  uint64_t length_size = unit->encoding.offset_size == sizeof(uint64_t) ? 12 : 4;
  root->base_addr = outer->base_addr;
  root->addr_base = outer->addr_base;
  root->ranges_base = entry_number(&outer->entry, FIELD_RANGES_BASE);
  root->str_offsets_base = unit->encoding.version >= 5 ? length_size + 4 : 0;
  root->rnglists_base = length_size + 8;
}

/* Item `index` of a table of `size`-byte numbers. */
static bool read_indexed(const struct dwarf_file *file, enum dwarf_section section, uint64_t base,
                         uint64_t index, unsigned size, uint64_t *number) {
  struct cursor c = dwarf_cursor(&file->sections, section, base);
  cursor_take(&c, index <= UINT32_MAX ? index * size : UINT64_MAX);
  *number = cursor_uint(&c, size);
  return !c.failed;
}

static bool resolve_address(struct dwarf_reader *reader, const struct dwarf_unit *unit,
                            const struct unit_root *root, struct value value, uint64_t *addr) {
  if (value.class == VALUE_ADDR)
    *addr = value.number;
  if (value.class != VALUE_ADDRX)
    return value.class == VALUE_ADDR;
  const struct dwarf_file *file = unit->file->skeleton ? unit->file->skeleton->file : unit->file;
  return read_indexed(file, DEBUG_ADDR, root->addr_base, value.number, unit->encoding.addr_size,
                      addr) ||
         reader_fail(reader, "an address outside .debug_addr");
}

bool unit_address(struct dwarf_reader *reader, const struct dwarf_unit *unit, struct value value,
                  uint64_t *addr) {
  return resolve_address(reader, unit, unit->root, value, addr);
}

static const struct unit_root *read_root(struct dwarf_reader *reader, struct dwarf_unit *unit) {
  struct unit_root *root = arena_array(&reader->arena, 1, sizeof *root);
  struct cursor c = unit_cursor(unit, unit->root_offset);
  struct abbrev_steps reads;
  root->damaged = reader->work_left < 0 || !abbrev_find(reader, abbrev_cursor(unit), unit->encoding,
                                                        cursor_uleb(&c), &reads);
  if (root->damaged)
    return root;
  root->entry.offset = unit->root_offset;
  read_fields(&c, unit, &reads, &root->entry);
  set_bases(root, unit);
  struct value low_pc = entry_value(&root->entry, FIELD_LOW_PC);
  root->damaged = c.failed || (low_pc.class != VALUE_ABSENT &&
                               !resolve_address(reader, unit, root, low_pc, &root->base_addr));
  return root;
}

const struct unit_root *unit_root(struct dwarf_reader *reader, struct dwarf_unit *unit) {
  const struct unit_root *root = unit->root;
  if (!root)
    unit->root = root = read_root(reader, unit);
  if (!root->damaged)
    return root;
  reader_fail(reader, "a first entry that cannot be decoded");
  return NULL;
}

bool entry_walk_start(struct entry_walk *walk, struct dwarf_reader *reader, struct dwarf_unit *unit,
                      uint64_t offset, struct entry *top) {
  const struct abbrev_table *abbrevs = unit->abbrevs;
  if (!abbrevs)
    unit->abbrevs = abbrevs = abbrev_table_get(reader, abbrev_cursor(unit), unit->encoding);
  *walk = (struct entry_walk){
      .reader = reader, .unit = unit, .abbrevs = abbrevs, .cursor = unit_cursor(unit, offset)};
  if (!abbrevs->count)
    return reader_fail(reader, "abbreviations that cannot be decoded");
  uint64_t code = cursor_uleb(&walk->cursor);
  if (!code || code >= abbrevs->count || abbrevs->outlines[code].shape == SHAPE_UNDEFINED)
    return reader_fail(reader, bad_entry);
  top->offset = offset;
  read_fields(&walk->cursor, unit, &abbrevs->reads[code], top);
  walk->next_depth = abbrevs->outlines[code].depth_change > 0;
  return reader_spend(reader, walk->cursor.pos - offset) &&
         (!walk->cursor.failed || reader_fail(reader, bad_entry));
}

bool entry_read(struct dwarf_reader *reader, struct dwarf_unit *unit, uint64_t offset,
                struct entry *entry) {
  struct entry_walk walk;
  return entry_walk_start(&walk, reader, unit, offset, entry);
}

/* Where the attributes at `pos` end; past the end of the unit if they cannot be decoded. */
static size_t skip_slowly(const struct entry_walk *walk, uint64_t code, size_t pos) {
  struct cursor c = walk->cursor;
  c.pos = pos;
  c.failed = walk->abbrevs->outlines[code].shape == SHAPE_UNDEFINED;
  struct entry unused;
  read_fields(&c, walk->unit, &walk->abbrevs->reads[code], &unused);
  return c.failed ? c.size + 1 : c.pos;
}

static inline size_t skip_attributes(const struct entry_walk *walk,
                                     const struct abbrev_outline *outline, uint64_t code,
                                     size_t pos) {
  if (outline->shape == SHAPE_FIXED)
    return pos + outline->fixed_size;
  if (outline->shape == SHAPE_ONE_NUMBER && pos + outline->number_pos + 2 <= walk->cursor.size) {
    const uint8_t *number = walk->cursor.data + pos + outline->number_pos;
    /* Up to two bytes of a number, or one byte for the size of a block. */
    if (!UNLIKELY(number[0] & (number[1] | outline->block_mask) & 0x80))
      return pos + outline->fixed_size + 1 + (number[0] >> 7) + (number[0] & outline->block_mask);
  }
  return skip_slowly(walk, code, pos);
}

/* Most of a unit's bytes pass through this loop, so it checks bounds once for each entry. It gives
 * the code of the first entry of one of `kinds`, and leaves the cursor after it; or 0 at the end.
 */
static uint64_t skip_to(struct entry_walk *walk, unsigned kinds, uint64_t *offset) {
  enum { PREFETCH_DISTANCE = 1024 };
  const struct abbrev_outline *outlines = walk->abbrevs->outlines;
  size_t code_count = walk->abbrevs->count;
  const uint8_t *data = walk->cursor.data;
  size_t pos = walk->cursor.pos;
  size_t end = walk->cursor.size;
  int64_t depth = walk->next_depth;
  int64_t open_depth = depth;
  uint64_t found = 0;
  while (depth > 0 && pos < end) {
    __builtin_prefetch(data + pos + PREFETCH_DISTANCE);
    size_t start = pos;
    uint64_t code = data[pos++];
    if (code >= 0x80 && pos < end && data[pos] < 0x80) {
      code += ((uint64_t)data[pos++] << 7) - 0x80;
    } else if (UNLIKELY(code >= 0x80)) {
      struct cursor c = {.data = data, .size = end, .pos = start};
      code = cursor_uleb(&c);
      pos = c.pos;
    }
    if (UNLIKELY(code >= code_count)) {
      pos = end + 1;
      break;
    }
    if (UNLIKELY(outlines[code].kind & kinds)) {
      found = code;
      *offset = start;
      break;
    }
    depth += outlines[code].depth_change;
    open_depth = MIN(open_depth, depth);
    pos = skip_attributes(walk, &outlines[code], code, pos);
  }
  cursor_seek(&walk->cursor, pos);
  walk->depth = walk->next_depth = depth;
  walk->open_depth = open_depth;
  return found;
}

bool entry_walk_next(struct entry_walk *walk, unsigned kinds, struct entry *entry) {
  size_t start = walk->cursor.pos;
  uint64_t code = skip_to(walk, kinds, &entry->offset);
  if (code) {
    walk->kind = walk->abbrevs->outlines[code].kind;
    walk->next_depth += walk->abbrevs->outlines[code].depth_change;
    read_fields(&walk->cursor, walk->unit, &walk->abbrevs->reads[code], entry);
  }
  if (walk->cursor.failed)
    return reader_fail(walk->reader, bad_entry);
  return reader_spend(walk->reader, walk->cursor.pos - start) && code;
}

const char *unit_string(struct dwarf_reader *reader, const struct dwarf_unit *unit,
                        enum dwarf_section section, struct value value) {
  const struct dwarf_file *file = unit->file;
  enum dwarf_section table = value.class == VALUE_LINE_STRP ? DEBUG_LINE_STR : DEBUG_STR;
  uint64_t offset = value.number;
  switch (value.class) {
  case VALUE_STRING:
    return (const char *)file->sections.bytes[section].data + offset;
  case VALUE_STRX:
    if (!read_indexed(file, DEBUG_STR_OFFSETS, unit->root->str_offsets_base, value.number,
                      unit->encoding.offset_size, &offset))
      offset = UINT64_MAX;
    break;
  case VALUE_STRP_SUP:
    file = file->supplement;
    if (!file)
      return NULL;
    break;
  case VALUE_STRP:
  case VALUE_LINE_STRP:
    break;
  default:
    return NULL;
  }
  const char *text = string_table_at(file->sections.bytes[table], offset);
  if (!text)
    reader_fail(reader, "a string outside its section");
  return text;
}

const char *entry_string(struct dwarf_reader *reader, const struct entry *entry, enum field field) {
  return unit_string(reader, entry->unit, DEBUG_INFO, entry_value(entry, field));
}

struct entry_ref entry_reference(struct dwarf_reader *reader, const struct entry *entry,
                                 enum field field) {
  struct value value = entry_value(entry, field);
  const struct dwarf_file *file = entry->unit->file;
  struct entry_ref ref = {.offset = value.number};
  if (value.class == VALUE_REF)
    ref = (struct entry_ref){entry->unit, entry->unit->offset + value.number};
  else if (value.class == VALUE_REF_ADDR)
    ref.unit = dwarf_file_unit_at(file, ref.offset);
  else if (value.class == VALUE_REF_SUP && file->supplement)
    ref.unit = dwarf_file_unit_at(file->supplement, ref.offset);
  else
    return ref;
  if (ref.unit && ref.offset >= ref.unit->root_offset && ref.offset < ref.unit->end &&
      unit_root(reader, ref.unit))
    return ref;
  reader_fail(reader, "a reference that leads to no entry");
  return (struct entry_ref){0};
}
