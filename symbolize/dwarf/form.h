/* Attribute values. A DW_FORM_ constant is reduced to how a value is stored and what it means. */
#pragma once

#include "formats/base/cursor.h"

/* What sizes depend on. It belongs to a unit or line table, not to the file. */
struct dwarf_encoding {
  uint8_t version, addr_size, offset_size;
};

enum value_class {
  VALUE_ABSENT,
  VALUE_OTHER,
  VALUE_NUMBER,   /* A constant, or an offset into the section that the attribute implies. */
  VALUE_IMPLICIT, /* A constant that stands in the abbreviation. */
  VALUE_ADDR,
  VALUE_ADDRX,
  VALUE_RNGLISTX,
  VALUE_STRING, /* The position of its text in the section that was being read. */
  VALUE_STRP,
  VALUE_LINE_STRP,
  VALUE_STRP_SUP,
  VALUE_STRX,
  VALUE_REF,
  VALUE_REF_ADDR,
  VALUE_REF_SUP,
};

/* A layout up to LAYOUT_MAX_FIXED is a number of bytes. */
enum value_layout {
  LAYOUT_MAX_FIXED = 16,
  LAYOUT_ULEB,
  LAYOUT_BLOCK,
  LAYOUT_SLEB,
  LAYOUT_STRING,
  LAYOUT_BLOCK1,
  LAYOUT_BLOCK2,
  LAYOUT_BLOCK4,
  LAYOUT_INDIRECT,
  LAYOUT_UNKNOWN, /* Reading it fails the cursor. */
};

struct form {
  uint8_t class, layout;
};

struct value {
  enum value_class class;
  uint64_t number;
};

struct form form_describe(uint64_t dw_form, struct dwarf_encoding encoding);

/* Reads any value. The number of one without bytes is 0. */
struct value form_read_any(struct cursor *c, struct form form, struct dwarf_encoding encoding);

/* The same, with the common layouts in line and the caller's cursor left in registers. */
static inline struct value form_read(struct cursor *c, struct form form,
                                     struct dwarf_encoding encoding) {
  if (form.layout <= sizeof(uint64_t) && !c->big_endian && cursor_left(c) >= sizeof(uint64_t)) {
    unsigned half_of_bits = form.layout * 4U;
    uint64_t mask = ~(UINT64_MAX << half_of_bits << half_of_bits);
    uint64_t number = load_le64(c->data + c->pos) & mask;
    c->pos += form.layout;
    return (struct value){form.class, number};
  }
  if (form.layout == LAYOUT_ULEB)
    return (struct value){form.class, cursor_uleb(c)};
  if (form.layout == LAYOUT_BLOCK) {
    cursor_take(c, cursor_uleb(c));
    return (struct value){form.class, 0};
  }
  struct cursor copy = *c;
  struct value value = form_read_any(&copy, form, encoding);
  c->pos = copy.pos;
  c->failed = copy.failed;
  return value;
}
