/* Which ELF symbol an address belongs to. All zeros is an empty table. */
#pragma once

#include "formats/base/keyed.h"
#include "symbolize/object.h"

struct symbol {
  const char *name;
  const char *file; /* The source file of a local symbol; may be null. */
  uint64_t elf_addr, size;
  uint64_t section_end;
};

struct symbol_table {
  VEC(struct symbol) symbols;
  keyed_list by_addr;  /* One symbol for each address. */
  struct object *mini; /* MiniDebugInfo, unpacked. */
  struct bytes mini_image;
};

/* Reads the first .symtab of `binary` and `debug_file`, which may be null. Without one it joins the
 * binary's .dynsym and MiniDebugInfo. Both objects must outlive the table. An error says what had
 * to be left out; the rest is usable. */
MUST_USE struct error *symbol_table_read(struct symbol_table *table, const struct object *binary,
                                         const struct object *debug_file);
void symbol_table_deinit(struct symbol_table *table);

/* The nearest symbol at or below `elf_addr`, unless its size says that it ends first. Of several at
 * one address it is the largest, then the last. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t elf_addr);
