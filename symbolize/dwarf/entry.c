#include "symbolize/dwarf/entry.h"

#include "symbolize/elf_headers.h"

static const char bad_entry[] = "an entry that cannot be decoded";

static void read_fields(struct cursor *from, struct dwarf_unit *unit, const struct abbrev *abbrev,
                        struct entry *entry) {
  struct cursor c = *from;
  entry->unit = unit;
  memset(entry->classes, VALUE_ABSENT, sizeof entry->classes);
  for (size_t i = 0; i < abbrev->read_count; i++) {
    const struct abbrev_step *step = &abbrev->reads[i];
    cursor_take(&c, step->gap);
    struct value value = form_read(&c, step->form, unit->encoding);
    entry->classes[step->field] = (uint8_t)value.class;
    entry->numbers[step->field] = value.number | step->implicit_const;
  }
  cursor_take(&c, abbrev->read_gap);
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
  struct abbrev abbrev;
  root->damaged = reader->work_left < 0 || !abbrev_find(reader, abbrev_cursor(unit), unit->encoding,
                                                        cursor_uleb(&c), &abbrev);
  if (root->damaged)
    return root;
  root->entry.offset = unit->root_offset;
  read_fields(&c, unit, &abbrev, &root->entry);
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
  if (!code || code >= abbrevs->count || abbrevs->by_code[code].kind == ENTRY_UNDEFINED)
    return reader_fail(reader, bad_entry);
  top->offset = offset;
  read_fields(&walk->cursor, unit, &abbrevs->by_code[code], top);
  walk->next_depth = abbrevs->by_code[code].depth_change > 0;
  return reader_spend(reader, walk->cursor.pos - offset) &&
         (!walk->cursor.failed || reader_fail(reader, bad_entry));
}

bool entry_read(struct dwarf_reader *reader, struct dwarf_unit *unit, uint64_t offset,
                struct entry *entry) {
  struct entry_walk walk;
  return entry_walk_start(&walk, reader, unit, offset, entry);
}

/* Most of a unit's bytes pass through this loop. It leaves the cursor after the code of the first
 * entry of one of `kinds`, and gives that entry's abbreviation; or null at the end. */
static const struct abbrev *skip_to(struct entry_walk *walk, unsigned kinds, uint64_t *offset) {
  const struct abbrev *by_code = walk->abbrevs->by_code;
  size_t code_count = walk->abbrevs->count;
  struct dwarf_encoding encoding = walk->unit->encoding;
  struct cursor c = walk->cursor;
  int64_t depth = walk->next_depth;
  int64_t open_depth = depth;
  const struct abbrev *found = NULL;
  while (depth > 0 && cursor_left(&c)) {
    size_t start = c.pos;
    uint64_t code = c.data[start] < 0x80 ? c.data[c.pos++] : cursor_uleb(&c);
    if (UNLIKELY(code >= code_count)) {
      c.failed = true;
      break;
    }
    const struct abbrev *abbrev = &by_code[code];
    if (abbrev->kind & kinds) {
      found = abbrev;
      *offset = start;
      break;
    }
    for (size_t i = 0; i < abbrev->skip_count; i++) {
      cursor_take(&c, abbrev->skips[i].gap);
      if (abbrev->skips[i].form.layout == LAYOUT_BLOCK)
        cursor_take(&c, cursor_uleb(&c));
      else
        form_read(&c, abbrev->skips[i].form, encoding);
    }
    cursor_take(&c, abbrev->skip_gap);
    depth += abbrev->depth_change;
    open_depth = MIN(open_depth, depth);
  }
  walk->cursor = c;
  walk->depth = walk->next_depth = depth;
  walk->open_depth = open_depth;
  return found;
}

bool entry_walk_next(struct entry_walk *walk, unsigned kinds, struct entry *entry) {
  size_t start = walk->cursor.pos;
  const struct abbrev *abbrev = skip_to(walk, kinds | ENTRY_UNDEFINED, &entry->offset);
  if (abbrev) {
    walk->kind = abbrev->kind;
    walk->next_depth += abbrev->depth_change;
    walk->cursor.failed |= abbrev->kind == ENTRY_UNDEFINED;
    read_fields(&walk->cursor, walk->unit, abbrev, entry);
  }
  if (walk->cursor.failed)
    return reader_fail(walk->reader, bad_entry);
  return reader_spend(walk->reader, walk->cursor.pos - start) && abbrev;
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
