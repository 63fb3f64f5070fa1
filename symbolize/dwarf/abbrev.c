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

struct abbrev {
  struct abbrev_outline outline;
  struct abbrev_steps reads;
  uint32_t fields; /* A bit for each that it has. */
};

static void extend_outline(struct abbrev_outline *outline, uint8_t layout) {
  bool is_number = layout == LAYOUT_ULEB || layout == LAYOUT_SLEB || layout == LAYOUT_BLOCK;
  if (layout <= LAYOUT_MAX_FIXED) {
    outline->least_size += layout;
  } else if (is_number && outline->shape == SHAPE_FIXED && outline->least_size <= UINT8_MAX) {
    outline->shape = layout == LAYOUT_BLOCK ? SHAPE_ONE_BLOCK : SHAPE_ONE_NUMBER;
    outline->number_pos = (uint8_t)outline->least_size;
    outline->length_bits = layout == LAYOUT_BLOCK ? 0x7f : 0;
  } else {
    outline->shape = SHAPE_OTHER;
  }
}

/* Reads what follows a code. The steps go into `steps`, which has room for MAX_ATTRIBUTES. */
static struct abbrev read_declaration(struct cursor *from, struct dwarf_encoding encoding,
                                      struct abbrev_step *steps) {
  struct cursor c = *from;
  uint64_t tag = cursor_uleb(&c);
  struct abbrev abbrev = {.outline = {.shape = SHAPE_FIXED, .is_defined = true},
                          .reads.items = steps};
  abbrev.outline.depth_change = cursor_u8(&c) == DW_CHILDREN_yes ? 1 : 0;
  for (unsigned count = 0;; count++) {
    uint64_t attribute = cursor_uleb(&c);
    uint64_t dw_form = cursor_uleb(&c);
    if (!attribute && !dw_form)
      break;
    if (count == MAX_ATTRIBUTES) {
      c.failed = true;
      break;
    }
    struct abbrev_step step = {.gap = abbrev.reads.gap, .form = form_describe(dw_form, encoding)};
    if (dw_form == DW_FORM_implicit_const)
      step.implicit_const = (uint64_t)cursor_sleb(&c);
    enum field field = field_of(attribute);
    step.field = abbrev.fields & 1U << field ? FIELD_NONE : (uint8_t)field;
    abbrev.fields |= 1U << field;
    extend_outline(&abbrev.outline, step.form.layout);
    if (step.field == FIELD_NONE && step.form.layout <= LAYOUT_MAX_FIXED) {
      abbrev.reads.gap += step.form.layout;
    } else {
      steps[abbrev.reads.count++] = step;
      abbrev.reads.gap = 0;
    }
  }
  abbrev.outline.kind = kind_of(tag, abbrev.fields);
  *from = c;
  return abbrev;
}

static struct abbrev_steps keep_steps(struct arena *arena, struct abbrev_steps steps) {
  steps.items = arena_copy_vec(arena, &steps);
  return steps;
}

/* The steps of `all` that give addresses or vary in size. They take the place of the others. */
static struct abbrev_steps only_ranges(struct abbrev_steps all, struct abbrev_step *steps) {
  struct abbrev_steps few = {.items = steps};
  for (size_t i = 0; i < all.count; i++) {
    struct abbrev_step step = all.items[i];
    step.gap += few.gap;
    few.gap = 0;
    if (step.field == FIELD_LOW_PC || step.field == FIELD_HIGH_PC || step.field == FIELD_RANGES ||
        step.form.layout > LAYOUT_MAX_FIXED)
      steps[few.count++] = step;
    else
      few.gap = step.gap + step.form.layout;
  }
  few.gap += all.gap;
  return few;
}

bool abbrev_find(struct dwarf_reader *reader, struct cursor c, struct dwarf_encoding encoding,
                 uint64_t code, struct abbrev_steps *reads) {
  size_t start = c.pos;
  struct abbrev_step steps[MAX_ATTRIBUTES];
  uint64_t found;
  while ((found = cursor_uleb(&c))) {
    struct abbrev abbrev = read_declaration(&c, encoding, steps);
    if (found == code) {
      *reads = keep_steps(&reader->arena, abbrev.reads);
      break;
    }
  }
  return reader_spend(reader, c.pos - start) && found && !c.failed;
}

static struct abbrev_table read_table(struct dwarf_reader *reader, struct cursor c,
                                      struct dwarf_encoding encoding) {
  size_t start = c.pos;
  struct abbrev_step steps[MAX_ATTRIBUTES];
  VEC(struct abbrev_outline) outlines = {0};
  VEC(struct abbrev_reads) reads = {0};
  vec_push(&outlines, (struct abbrev_outline){SHAPE_FIXED, .depth_change = -1, .is_defined = true});
  vec_push(&reads, (struct abbrev_reads){0});
  uint32_t fields = 0;
  while (cursor_left(&c)) {
    uint64_t code = cursor_uleb(&c);
    c.failed |= code > MAX_CODE;
    if (!code || c.failed)
      break;
    while (outlines.count <= code) {
      vec_push(&outlines, (struct abbrev_outline){.shape = SHAPE_OTHER});
      vec_push(&reads, (struct abbrev_reads){0});
    }
    struct abbrev abbrev = read_declaration(&c, encoding, steps);
    if (outlines.items[code].is_defined)
      continue;
    outlines.items[code] = abbrev.outline;
    struct abbrev_steps *by_detail = reads.items[code].by_detail;
    by_detail[DETAIL_ALL] = keep_steps(&reader->arena, abbrev.reads);
    by_detail[DETAIL_RANGES] = keep_steps(&reader->arena, only_ranges(abbrev.reads, steps));
    fields |= abbrev.fields;
  }
  struct abbrev_table table = {0};
  if (reader_spend(reader, c.pos - start + (reads.count * sizeof *reads.items)) && !c.failed)
    table = (struct abbrev_table){.outlines = arena_copy_vec(&reader->arena, &outlines),
                                  .reads = arena_copy_vec(&reader->arena, &reads),
                                  .count = outlines.count,
                                  .has_decl_lines = fields & 1U << FIELD_DECL_LINE};
  vec_deinit(&outlines);
  vec_deinit(&reads);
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
