/* Abbreviations, compiled into the steps that read an entry's useful attributes or skip it whole.
 */
#pragma once

#include "symbolize/dwarf/form.h"
#include "symbolize/dwarf/reader.h"

/* The attributes that we use. */
enum field {
  FIELD_NONE,
  FIELD_NAME,
  FIELD_LINKAGE_NAME,
  FIELD_DECL_FILE,
  FIELD_DECL_LINE,
  FIELD_DECLARATION,
  FIELD_SPECIFICATION,
  FIELD_ABSTRACT_ORIGIN,
  FIELD_LOW_PC,
  FIELD_HIGH_PC,
  FIELD_RANGES,
  FIELD_CALL_FILE,
  FIELD_CALL_LINE,
  FIELD_CALL_COLUMN,
  FIELD_DISCRIMINATOR,
  FIELD_STMT_LIST,
  FIELD_COMP_DIR,
  FIELD_ADDR_BASE,
  FIELD_STR_OFFSETS_BASE,
  FIELD_RNGLISTS_BASE,
  FIELD_RANGES_BASE,
  FIELD_DWO_NAME,
  FIELD_DWO_ID,
  FIELD_COUNT
};

/* Pass over `gap` bytes, then read a value. */
struct abbrev_step {
  uint16_t gap;
  struct form form;
  uint8_t field;
  uint64_t implicit_const;
};

enum entry_kind {
  ENTRY_FUNCTION = 1 << 0, /* A subprogram with addresses. */
  ENTRY_ABSTRACT = 1 << 1, /* One that is defined without any. */
  ENTRY_INLINED = 1 << 2,  /* An inlined subroutine. */
};

/* How the size of an entry varies. In most, at most one number does: a LEB128 number, or the length
 * of a block. Bit 8n of a shape says that this number may have n bytes. An entry whose number has
 * another size has to be read. */
enum entry_shape {
  SHAPE_OTHER = 0,
  SHAPE_FIXED = 1 << 0,
  SHAPE_ONE_BLOCK = 1 << 8,
  SHAPE_ONE_NUMBER = 1 << 8 | 1 << 16 | 1 << 24,
};

/* All that is needed to pass over most entries. */
struct abbrev_outline {
  uint32_t shape;
  uint16_t least_size; /* Of the attributes, without the number. */
  uint8_t number_pos;  /* Among the attributes. */
  uint8_t length_bits; /* Those of the number's first byte that add to the size. */
  uint8_t kind;        /* An entry_kind, or 0 for any other entry. */
  int8_t depth_change; /* 1 if it has children; -1 for code 0, which ends them. */
  bool is_defined;     /* Whether any abbreviation has this code. */
};

struct abbrev_steps {
  const struct abbrev_step *items;
  uint16_t count;
  uint16_t gap; /* The bytes left after the last. */
};

/* Most entries are read only to learn where their code is. */
enum entry_detail { DETAIL_RANGES, DETAIL_ALL, DETAIL_COUNT };

struct abbrev_reads {
  struct abbrev_steps by_detail[DETAIL_COUNT];
};

struct abbrev_table {
  const struct abbrev_outline *outlines;
  const struct abbrev_reads *reads; /* Both by code. */
  size_t count;                     /* 0 if the table is damaged. */
  bool has_decl_lines;              /* Line tables alone, as from -gmlt, have none. */
};

/* The table that starts at `c`. Units that share one get the same result from a reader. */
const struct abbrev_table *abbrev_table_get(struct dwarf_reader *reader, struct cursor c,
                                            struct dwarf_encoding encoding);

/* Compiles only the abbreviation with `code`, for units of which just the root entry is wanted. */
bool abbrev_find(struct dwarf_reader *reader, struct cursor c, struct dwarf_encoding encoding,
                 uint64_t code, struct abbrev_steps *reads);
