#include "symbolize/named_symbol.h"

#include "symbolize/elf_headers.h"

bool named_symbol_find(const struct object *object, const char *name, uint64_t *elf_addr) {
  const struct elf_headers *elf = object_headers(object);
  for (size_t i = 0; i < elf->sections.count; i++) {
    if (elf->sections.items[i].sh_type != SHT_SYMTAB)
      continue;
    struct bytes names = string_table_over(elf_section_bytes(elf, elf->sections.items[i].sh_link));
    for (struct cursor c = elf_cursor(elf, elf_section_bytes(elf, i)); cursor_left(&c);) {
      Elf64_Sym symbol = elf_read_symbol(elf, &c);
      const char *found = string_table_at(names, symbol.st_name);
      if (found && symbol.st_shndx != SHN_UNDEF && !strcmp(found, name)) {
        *elf_addr = symbol.st_value;
        return true;
      }
    }
    break;
  }
  return false;
}
