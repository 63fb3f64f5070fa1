/* The functions that a unit defines. */
#pragma once

#include "symbolize/dwarf/entry.h"
#include "symbolize/symbolizer.h"

typedef VEC(struct source_function) function_list;

/* Appends those with live code, then those that are only inlined. At damage it appends nothing.
 * What they point to is in the reader's arena. */
void unit_list_functions(struct dwarf_reader *reader, struct dwarf_unit *unit,
                         const struct symbolizer_options *options, function_list *functions);
