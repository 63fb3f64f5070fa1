/* What llvm-c/Object.h does not show of an ELF file, read from the same bytes: program headers,
 * section types and flags, notes, dynamic entries, symbol types and compression headers.
 *
 * That API also aborts the process on headers that lead outside the file, so only a file that
 * elf_headers_read accepts may be handed to it. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/cursor.h"
#include "formats/base/error.h"
#include "formats/base/memory.h"

#include <elf.h>

/* Headers of either class and byte order are kept in their 64-bit, native form. */
struct elf_headers {
  struct bytes file;
  unsigned word_size;
  bool big_endian;
  uint16_t e_type, e_machine;
  VEC(Elf64_Phdr) segments; /* Unchecked: in a debug file they describe bytes that are gone. */
  VEC(Elf64_Shdr) sections; /* Each lies inside the file, and has a name. */
};

/* Errors do not name the file. Deinitialize the headers after a failure too. */
MUST_USE struct error *elf_headers_read(struct bytes file, struct elf_headers *elf);
void elf_headers_deinit(struct elf_headers *elf);

/* A cursor in the file's byte order. */
struct cursor elf_cursor(const struct elf_headers *elf, struct bytes bytes);

/* Empty where there is nothing inside the file. */
struct bytes elf_file_range(const struct elf_headers *elf, uint64_t offset, uint64_t size);
struct bytes elf_section_bytes(const struct elf_headers *elf, uint64_t index);

struct build_id elf_build_id(const struct elf_headers *elf);

/* The next entry at a cursor from elf_cursor. */
Elf64_Dyn elf_read_dynamic(const struct elf_headers *elf, struct cursor *c);
Elf64_Sym elf_read_symbol(const struct elf_headers *elf, struct cursor *c);
Elf64_Chdr elf_read_compression(const struct elf_headers *elf, struct cursor *c);

/* Cuts a table of strings after its last terminator, so that every offset into it is safe. */
struct bytes string_table_over(struct bytes bytes);

/* Null if `offset` lies outside the table. */
static inline const char *string_table_at(struct bytes table, uint64_t offset) {
  return table.data && offset < table.size ? (const char *)table.data + offset : NULL;
}
