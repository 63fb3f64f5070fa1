#include "symbolize/symbol_table.h"

#include "symbolize/compression.h"
#include "symbolize/elf_headers.h"

static size_t find_section_of_type(const struct elf_headers *elf, uint32_t type, size_t fallback) {
  for (size_t i = 0; i < elf->sections.count; i++)
    if (elf->sections.items[i].sh_type == type)
      return i;
  return fallback;
}

/* Some machines mark with symbols where code and data alternate. */
static bool is_marker(unsigned machine, const char *name) {
  switch (machine) {
  case EM_AARCH64:
    return name[0] == '$' && (name[1] == 'd' || name[1] == 'x');
  case EM_ARM:
    return !name[0] || (name[0] == '$' && (name[1] == 'a' || name[1] == 'd' || name[1] == 't'));
  case EM_RISCV:
    return (name[0] == '$' && (name[1] == 'd' || name[1] == 'x')) || strcmp(name, ".L0 ") == 0;
  default:
    return false;
  }
}

/* The loaded section that a function, variable or label lies in; null for any other symbol. */
static const Elf64_Shdr *section_of(const struct elf_headers *elf, const Elf64_Sym *symbol,
                                    uint32_t extended_index) {
  unsigned type = ELF64_ST_TYPE(symbol->st_info);
  if (type != STT_FUNC && type != STT_OBJECT && type != STT_NOTYPE && type != STT_GNU_IFUNC)
    return NULL;
  if (symbol->st_shndx >= SHN_LORESERVE && symbol->st_shndx != SHN_XINDEX)
    return NULL;
  uint32_t index = symbol->st_shndx == SHN_XINDEX ? extended_index : symbol->st_shndx;
  if (index == SHN_UNDEF || index >= elf->sections.count)
    return NULL;
  return elf->sections.items[index].sh_flags & SHF_ALLOC ? &elf->sections.items[index] : NULL;
}

/* On 32-bit ARM and MIPS, the lowest bit of a function's address selects the instruction set. */
static uint64_t address_of(const struct elf_headers *elf, const Elf64_Sym *symbol) {
  bool has_mode_bit = (elf->e_machine == EM_ARM || elf->e_machine == EM_MIPS) &&
                      ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
  return has_mode_bit ? symbol->st_value & ~UINT64_C(1) : symbol->st_value;
}

/* False if `object` has no table of that type. */
static bool add_symbols(struct symbol_table *table, const struct object *object, uint32_t type) {
  const struct elf_headers *elf = object_headers(object);
  size_t index = find_section_of_type(elf, type, SIZE_MAX);
  struct cursor c = elf_cursor(elf, elf_section_bytes(elf, index));
  if (!c.size)
    return false;
  struct bytes names =
      string_table_over(elf_section_bytes(elf, elf->sections.items[index].sh_link));
  struct cursor extended_indexes = elf_cursor(
      elf, elf_section_bytes(elf, find_section_of_type(elf, SHT_SYMTAB_SHNDX, SIZE_MAX)));
  const char *file = NULL;
  vec_reserve(&table->symbols, c.size / sizeof(Elf32_Sym));
  for (Elf64_Sym raw = elf_read_symbol(elf, &c); !c.failed; raw = elf_read_symbol(elf, &c)) {
    const Elf64_Shdr *section = section_of(elf, &raw, cursor_u32(&extended_indexes));
    const char *name = string_table_at(names, raw.st_name);
    if (ELF64_ST_TYPE(raw.st_info) == STT_FILE)
      file = name && *name ? name : NULL;
    if (section && name && !is_marker(elf->e_machine, name))
      vec_push(&table->symbols,
               (struct symbol){.name = name,
                               .file = ELF64_ST_BIND(raw.st_info) == STB_LOCAL ? file : NULL,
                               .elf_addr = address_of(elf, &raw),
                               .size = raw.st_size,
                               .section_end = section->sh_addr + section->sh_size});
  }
  return true;
}

/* MiniDebugInfo is an xz-packed ELF file that holds the symbols which .dynsym lacks. */
static struct error *add_mini_debug_info(struct symbol_table *table, const struct object *binary) {
  const struct object_section *section = object_find_section(binary, ".gnu_debugdata");
  if (!section)
    return NULL;
  struct error *err = section_decompress_xz(section, &table->mini_image);
  if (!err)
    err = object_from_bytes("section .gnu_debugdata", table->mini_image, &table->mini);
  if (!err)
    add_symbols(table, table->mini, SHT_SYMTAB);
  return error_wrap(err, "%s", object_path(binary));
}

static void index_by_address(struct symbol_table *table) {
  const struct symbol *symbols = table->symbols.items;
  struct keyed *items = vec_extend(&table->by_addr, table->symbols.count);
  for (size_t i = 0; i < table->symbols.count; i++)
    items[i] = (struct keyed){symbols[i].elf_addr, i};
  keyed_sort(items, table->symbols.count);
  size_t count = 0;
  for (size_t i = 0; i < table->symbols.count; i++) {
    if (!count || items[count - 1].key != items[i].key)
      items[count++] = items[i];
    else if (symbols[items[i].value].size >= symbols[items[count - 1].value].size)
      items[count - 1] = items[i];
  }
  table->by_addr.count = count;
}

struct error *symbol_table_read(struct symbol_table *table, const struct object *binary,
                                const struct object *debug_file) {
  struct error *err = NULL;
  if (!add_symbols(table, binary, SHT_SYMTAB) &&
      !(debug_file && add_symbols(table, debug_file, SHT_SYMTAB))) {
    err = add_mini_debug_info(table, binary);
    add_symbols(table, binary, SHT_DYNSYM);
  }
  index_by_address(table);
  return err;
}

void symbol_table_deinit(struct symbol_table *table) {
  vec_deinit(&table->symbols);
  vec_deinit(&table->by_addr);
  object_close(table->mini);
  free((void *)table->mini_image.data);
  *table = (struct symbol_table){0};
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t elf_addr) {
  size_t below = keyed_count_up_to(table->by_addr.items, table->by_addr.count, elf_addr);
  if (!below)
    return NULL;
  const struct symbol *symbol = &table->symbols.items[table->by_addr.items[below - 1].value];
  return !symbol->size || elf_addr - symbol->elf_addr < symbol->size ? symbol : NULL;
}
