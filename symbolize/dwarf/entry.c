#include "symbolize/dwarf/entry.h"

#include "symbolize/elf_headers.h"

void entry_read_fields(struct cursor *from, struct dwarf_unit *unit,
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
  entry_read_fields(&c, unit, &reads, &root->entry);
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

const struct abbrev_table *unit_abbrevs(struct dwarf_reader *reader, struct dwarf_unit *unit) {
  const struct abbrev_table *abbrevs = unit->abbrevs;
  if (!abbrevs)
    unit->abbrevs = abbrevs = abbrev_table_get(reader, abbrev_cursor(unit), unit->encoding);
  if (abbrevs->count)
    return abbrevs;
  reader_fail(reader, "abbreviations that cannot be decoded");
  return NULL;
}

bool entry_read(struct dwarf_reader *reader, struct dwarf_unit *unit, uint64_t offset,
                enum entry_detail detail, struct entry *entry) {
  const struct abbrev_table *abbrevs = unit_abbrevs(reader, unit);
  if (!abbrevs)
    return false;
  struct cursor c = unit_cursor(unit, offset);
  uint64_t code = cursor_uleb(&c);
  if (!code || code >= abbrevs->count || !abbrevs->outlines[code].is_defined)
    return reader_fail(reader, BAD_ENTRY);
  entry->offset = offset;
  entry->outline = &abbrevs->outlines[code];
  entry_read_fields(&c, unit, &abbrevs->reads[code].by_detail[detail], entry);
  entry->end = c.pos;
  return reader_spend(reader, c.pos - offset) && (!c.failed || reader_fail(reader, BAD_ENTRY));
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
