/* Names of code that has no ELF file at hand: JIT maps, kallsyms and simpleperf's own tables. */
#pragma once

#include "formats/base/memory.h"

struct listed_symbol {
  uint64_t addr, size;
  struct bytes name; /* Borrowed from the text or table that was parsed. */
};

/* Symbols may overlap, and then the later one wins. All zeros is an empty list. */
typedef VEC(struct listed_symbol) symbol_list;

/* Adds the lines "START SIZE NAME" of a perf-PID.map. Gives the number of lines, other than blank
 * ones, that have another form and were skipped. */
size_t symbol_list_add_jit_map(symbol_list *list, struct bytes text);

/* Fills an empty list from the lines "ADDRESS TYPE NAME [MODULE]" of /proc/kallsyms, keeping the
 * symbols of code. Gives the number of skipped lines in the same way. */
size_t symbol_list_from_kallsyms(symbol_list *list, struct bytes text);

/* Null if no symbol has that name. */
const struct listed_symbol *symbol_list_find_name(const symbol_list *list, const char *name);

struct symbol_query {
  uint64_t addr;
  uint32_t tag;                       /* The caller's. */
  const struct listed_symbol *symbol; /* The answer; null if no symbol covers `addr`. */
};

/* Sorts the queries by address and answers them all. */
void symbol_list_resolve(const symbol_list *list, struct symbol_query *queries, size_t count);
