/* A table is a list of declarations that ends with code 0:
 *   code, tag, has-children byte, then pairs of attribute and form up to a pair of zeros */
#include "symbolize/dwarf/abbrev.h"

#include <dwarf.h>

/* Compilers number a table's abbreviations from 1, and give each a few dozen attributes at most. */
enum { MAX_CODE = 1 << 20, MAX_ATTRIBUTES = 256 };

enum { AT_GNU_DISCRIMINATOR = 0x2136 }; /* dwarf.h lacks it. */

static enum field field_of(uint64_t attribute) {
  static const uint8_t standard_fields[] = {
      [DW_AT_name] = FIELD_NAME,
      [DW_AT_linkage_name] = FIELD_LINKAGE_NAME,
      [DW_AT_decl_file] = FIELD_DECL_FILE,
      [DW_AT_decl_line] = FIELD_DECL_LINE,
      [DW_AT_declaration] = FIELD_DECLARATION,
      [DW_AT_specification] = FIELD_SPECIFICATION,
      [DW_AT_abstract_origin] = FIELD_ABSTRACT_ORIGIN,
      [DW_AT_low_pc] = FIELD_LOW_PC,
      [DW_AT_high_pc] = FIELD_HIGH_PC,
      [DW_AT_ranges] = FIELD_RANGES,
      [DW_AT_call_file] = FIELD_CALL_FILE,
      [DW_AT_call_line] = FIELD_CALL_LINE,
      [DW_AT_call_column] = FIELD_CALL_COLUMN,
      [DW_AT_stmt_list] = FIELD_STMT_LIST,
      [DW_AT_comp_dir] = FIELD_COMP_DIR,
      [DW_AT_addr_base] = FIELD_ADDR_BASE,
      [DW_AT_str_offsets_base] = FIELD_STR_OFFSETS_BASE,
      [DW_AT_rnglists_base] = FIELD_RNGLISTS_BASE,
      [DW_AT_dwo_name] = FIELD_DWO_NAME,
  };
  switch (attribute) {
  case DW_AT_MIPS_linkage_name:
    return FIELD_LINKAGE_NAME;
  case AT_GNU_DISCRIMINATOR:
    return FIELD_DISCRIMINATOR;
  case DW_AT_GNU_addr_base:
    return FIELD_ADDR_BASE;
  case DW_AT_GNU_ranges_base:
    return FIELD_RANGES_BASE;
  case DW_AT_GNU_dwo_name:
    return FIELD_DWO_NAME;
  case DW_AT_GNU_dwo_id:
    return FIELD_DWO_ID;
  default:
    return attribute < COUNT_OF(standard_fields) ? standard_fields[attribute] : FIELD_NONE;
  }
}

static uint8_t kind_of(uint64_t tag, uint32_t fields) {
  if (tag == DW_TAG_inlined_subroutine)
    return ENTRY_INLINED;
  if (tag != DW_TAG_subprogram)
    return 0;
  if (fields & (1U << FIELD_LOW_PC | 1U << FIELD_RANGES))
    return ENTRY_FUNCTION;
  return fields & 1U << FIELD_DECLARATION ? 0 : ENTRY_ABSTRACT;
}

struct step_list {
  struct abbrev_step steps[MAX_ATTRIBUTES];
  uint16_t count;
  uint32_t gap;
};

static void add_step(struct step_list *list, struct abbrev_step step) {
  if (step.field == FIELD_NONE && step.form.layout <= LAYOUT_MAX_FIXED) {
    list->gap += step.form.layout;
    return;
  }
  step.gap = list->gap;
  list->gap = 0;
  list->steps[list->count++] = step;
}

static const struct abbrev_step *keep_steps(struct arena *arena, const struct step_list *list) {
  return list->count ? arena_copy(arena, list->steps, list->count * sizeof *list->steps) : NULL;
}

/* Reads what follows a code, and compiles it unless `abbrev` is null. */
static void read_declaration(struct cursor *c, struct dwarf_encoding encoding, struct arena *arena,
                             struct abbrev *abbrev) {
  uint64_t tag = cursor_uleb(c);
  bool has_children = cursor_u8(c) == DW_CHILDREN_yes;
  struct step_list reads;
  struct step_list skips;
  reads.count = skips.count = 0;
  reads.gap = skips.gap = 0;
  uint32_t fields = 0;
  for (unsigned count = 0;; count++) {
    uint64_t attribute = cursor_uleb(c);
    uint64_t dw_form = cursor_uleb(c);
    if (!attribute && !dw_form)
      break;
    if (count == MAX_ATTRIBUTES) {
      c->failed = true;
      return;
    }
    struct abbrev_step step = {.form = form_describe(dw_form, encoding)};
    if (dw_form == DW_FORM_implicit_const)
      step.implicit_const = (uint64_t)cursor_sleb(c);
    add_step(&skips, step);
    enum field field = field_of(attribute);
    step.field = fields & 1U << field ? FIELD_NONE : (uint8_t)field;
    fields |= 1U << field;
    add_step(&reads, step);
  }
  if (abbrev)
    *abbrev = (struct abbrev){.reads = keep_steps(arena, &reads),
                              .skips = keep_steps(arena, &skips),
                              .read_gap = reads.gap,
                              .skip_gap = skips.gap,
                              .read_count = reads.count,
                              .skip_count = skips.count,
                              .kind = kind_of(tag, fields),
                              .depth_change = has_children ? 1 : 0};
}

bool abbrev_find(struct dwarf_reader *reader, struct cursor c, struct dwarf_encoding encoding,
                 uint64_t code, struct abbrev *abbrev) {
  size_t start = c.pos;
  uint64_t found;
  do {
    found = cursor_uleb(&c);
    if (found)
      read_declaration(&c, encoding, &reader->arena, found == code ? abbrev : NULL);
  } while (found && found != code);
  return reader_spend(reader, c.pos - start) && found && !c.failed;
}

static struct abbrev_table read_table(struct dwarf_reader *reader, struct cursor c,
                                      struct dwarf_encoding encoding) {
  size_t start = c.pos;
  VEC(struct abbrev) by_code = {0};
  vec_push(&by_code, (struct abbrev){.depth_change = -1});
  while (cursor_left(&c)) {
    uint64_t code = cursor_uleb(&c);
    c.failed |= code > MAX_CODE;
    if (!code || c.failed)
      break;
    while (by_code.count <= code)
      vec_push(&by_code, (struct abbrev){.kind = ENTRY_UNDEFINED});
    struct abbrev *abbrev = &by_code.items[code];
    read_declaration(&c, encoding, &reader->arena, abbrev->kind == ENTRY_UNDEFINED ? abbrev : NULL);
  }
  size_t size = by_code.count * sizeof *by_code.items;
  struct abbrev_table table = {0};
  if (reader_spend(reader, c.pos - start + size) && !c.failed)
    table = (struct abbrev_table){arena_copy(&reader->arena, by_code.items, size), by_code.count};
  vec_deinit(&by_code);
  return table;
}

const struct abbrev_table *abbrev_table_get(struct dwarf_reader *reader, struct cursor c,
                                            struct dwarf_encoding encoding) {
  static const struct abbrev_table damaged = {0};
  if (c.failed || reader->work_left < 0)
    return &damaged;
  uint64_t key[] = {(uintptr_t)c.data + c.pos, encoding.version == 2, encoding.addr_size,
                    encoding.offset_size};
  uint32_t number = interner_add(&reader->abbrev_keys, key, sizeof key);
  if (number == reader->abbrev_tables.count) {
    struct abbrev_table table = read_table(reader, c, encoding);
    vec_push(&reader->abbrev_tables, arena_copy(&reader->arena, &table, sizeof table));
  }
  return reader->abbrev_tables.items[number];
}
