/* A function's name and place, which may be spread over the entries that its own refers to. */
#pragma once

#include "symbolize/dwarf/entry.h"

struct declaration {
  const char *name;             /* Null if unknown. */
  uint32_t line;                /* 0 if unknown. */
  struct dwarf_unit *file_unit; /* Whose number `file` is; null if the file is unknown. */
  uint64_t file;
  bool file_is_implicit; /* The number is a DW_FORM_implicit_const. */
};

/* Takes each part from the first entry that has it: `entry`, then depth first its specification,
 * then its abstract origin. A linkage name anywhere beats a plain one, unless `short_name`. */
struct declaration declaration_of(struct dwarf_reader *reader, const struct entry *entry,
                                  bool short_name);
