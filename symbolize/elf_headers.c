#include "symbolize/elf_headers.h"

#include <inttypes.h>

struct cursor elf_cursor(const struct elf_headers *elf, struct bytes bytes) {
  return (struct cursor){.data = bytes.data, .size = bytes.size, .big_endian = elf->big_endian};
}

static bool is_64_bit(const struct elf_headers *elf) {
  return elf->word_size == sizeof(uint64_t);
}

static bool lies_inside(const struct elf_headers *elf, uint64_t offset, uint64_t size) {
  return offset <= elf->file.size && size <= elf->file.size - offset;
}

struct bytes elf_file_range(const struct elf_headers *elf, uint64_t offset, uint64_t size) {
  if (!lies_inside(elf, offset, size))
    return (struct bytes){0};
  return (struct bytes){elf->file.data + offset, size};
}

struct bytes elf_section_bytes(const struct elf_headers *elf, uint64_t index) {
  if (index >= elf->sections.count || elf->sections.items[index].sh_type == SHT_NOBITS)
    return (struct bytes){0};
  const Elf64_Shdr *section = &elf->sections.items[index];
  return elf_file_range(elf, section->sh_offset, section->sh_size);
}

struct bytes string_table_over(struct bytes bytes) {
  const uint8_t *last = bytes.size ? memrchr(bytes.data, 0, bytes.size) : NULL;
  return (struct bytes){bytes.data, last ? (size_t)(last - bytes.data) + 1 : 0};
}

static struct error *refuse_other_format(struct bytes file) {
  static const struct {
    const char *magic, *name;
  } formats[] = {
      {"\xcf\xfa\xed\xfe", "a Mach-O file"},
      {"\xce\xfa\xed\xfe", "a Mach-O file"},
      {"\xca\xfe\xba\xbe", "a universal Mach-O file"},
      {"MZ", "a PE/COFF file"},
      {"\x64\x86", "a COFF file"},
      {"!<arch>\n", "an archive"},
      {"!<thin>\n", "an archive"},
      {"BC\xc0\xde", "LLVM bitcode"},
      {"#!", "a script"},
  };
  const char *name = file.size ? NULL : "an empty file";
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    size_t size = strlen(formats[i].magic);
    if (file.size >= size && memcmp(file.data, formats[i].magic, size) == 0)
      name = formats[i].name;
  }
  if (file.size >= 4 && memcmp(file.data, "\0asm", 4) == 0)
    name = "a WebAssembly file";
  return error_advise(name ? error_create("%s, not an ELF file", name)
                           : error_create("not an ELF file"),
                      "name a Linux program or shared library");
}

static Elf64_Ehdr read_file_header(const struct elf_headers *elf, struct cursor *c) {
  Elf64_Ehdr header = {0};
  cursor_take(c, EI_NIDENT);
  header.e_type = cursor_u16(c);
  header.e_machine = cursor_u16(c);
  header.e_version = cursor_u32(c);
  header.e_entry = cursor_uint(c, elf->word_size);
  header.e_phoff = cursor_uint(c, elf->word_size);
  header.e_shoff = cursor_uint(c, elf->word_size);
  header.e_flags = cursor_u32(c);
  header.e_ehsize = cursor_u16(c);
  header.e_phentsize = cursor_u16(c);
  header.e_phnum = cursor_u16(c);
  header.e_shentsize = cursor_u16(c);
  header.e_shnum = cursor_u16(c);
  header.e_shstrndx = cursor_u16(c);
  return header;
}

static Elf64_Phdr read_segment(const struct elf_headers *elf, struct cursor *c) {
  Elf64_Phdr segment = {.p_type = cursor_u32(c)};
  if (is_64_bit(elf))
    segment.p_flags = cursor_u32(c);
  segment.p_offset = cursor_uint(c, elf->word_size);
  segment.p_vaddr = cursor_uint(c, elf->word_size);
  segment.p_paddr = cursor_uint(c, elf->word_size);
  segment.p_filesz = cursor_uint(c, elf->word_size);
  segment.p_memsz = cursor_uint(c, elf->word_size);
  if (!is_64_bit(elf))
    segment.p_flags = cursor_u32(c);
  segment.p_align = cursor_uint(c, elf->word_size);
  return segment;
}

static Elf64_Shdr read_section(const struct elf_headers *elf, struct cursor *c) {
  Elf64_Shdr section = {.sh_name = cursor_u32(c)};
  section.sh_type = cursor_u32(c);
  section.sh_flags = cursor_uint(c, elf->word_size);
  section.sh_addr = cursor_uint(c, elf->word_size);
  section.sh_offset = cursor_uint(c, elf->word_size);
  section.sh_size = cursor_uint(c, elf->word_size);
  section.sh_link = cursor_u32(c);
  section.sh_info = cursor_u32(c);
  section.sh_addralign = cursor_uint(c, elf->word_size);
  section.sh_entsize = cursor_uint(c, elf->word_size);
  return section;
}

Elf64_Dyn elf_read_dynamic(const struct elf_headers *elf, struct cursor *c) {
  Elf64_Dyn entry = {.d_tag = (int64_t)cursor_uint(c, elf->word_size)};
  entry.d_un.d_val = cursor_uint(c, elf->word_size);
  return entry;
}

Elf64_Sym elf_read_symbol(const struct elf_headers *elf, struct cursor *c) {
  Elf64_Sym symbol = {.st_name = cursor_u32(c)};
  if (!is_64_bit(elf)) {
    symbol.st_value = cursor_u32(c);
    symbol.st_size = cursor_u32(c);
  }
  symbol.st_info = cursor_u8(c);
  symbol.st_other = cursor_u8(c);
  symbol.st_shndx = cursor_u16(c);
  if (is_64_bit(elf)) {
    symbol.st_value = cursor_u64(c);
    symbol.st_size = cursor_u64(c);
  }
  return symbol;
}

Elf64_Chdr elf_read_compression(const struct elf_headers *elf, struct cursor *c) {
  Elf64_Chdr header = {.ch_type = cursor_u32(c)};
  if (is_64_bit(elf))
    header.ch_reserved = cursor_u32(c);
  header.ch_size = cursor_uint(c, elf->word_size);
  header.ch_addralign = cursor_uint(c, elf->word_size);
  return header;
}

static struct error *read_sections(struct elf_headers *elf, const Elf64_Ehdr *header) {
  if (!header->e_shoff)
    return NULL;
  size_t entry_size = is_64_bit(elf) ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
  if (header->e_shentsize != entry_size)
    return error_create("section headers of %u bytes, not %zu", header->e_shentsize, entry_size);
  struct cursor c = elf_cursor(elf, elf->file);
  cursor_seek(&c, header->e_shoff);
  struct cursor first = c;
  /* A count that does not fit the file header stands in the first section header. */
  uint64_t count = header->e_shnum ? header->e_shnum : read_section(elf, &first).sh_size;
  if (first.failed || !cursor_has_room(&c, count, entry_size))
    return error_create("the section headers at offset %#" PRIx64 " end past the file's %zu bytes",
                        header->e_shoff, elf->file.size);
  for (size_t i = 0; i < count; i++) {
    Elf64_Shdr section = read_section(elf, &c);
    if (section.sh_type != SHT_NOBITS && !lies_inside(elf, section.sh_offset, section.sh_size))
      return error_create("section %zu ends past the file's %zu bytes", i, elf->file.size);
    vec_push(&elf->sections, section);
  }
  return NULL;
}

static struct error *check_section_names(const struct elf_headers *elf, uint32_t index) {
  if (!elf->sections.count)
    return NULL;
  if (index == SHN_XINDEX)
    index = elf->sections.items[0].sh_link;
  struct bytes names = elf_section_bytes(elf, index);
  if (!index || !names.size || names.data[names.size - 1] ||
      elf->sections.items[index].sh_type != SHT_STRTAB)
    return error_create("section %" PRIu32 " is not a table of section names", index);
  for (size_t i = 0; i < elf->sections.count; i++)
    if (elf->sections.items[i].sh_name >= names.size)
      return error_create("the name of section %zu lies outside the table of names", i);
  return NULL;
}

static struct error *read_segments(struct elf_headers *elf, const Elf64_Ehdr *header) {
  size_t count = header->e_phnum;
  if (count == PN_XNUM && elf->sections.count)
    count = elf->sections.items[0].sh_info;
  if (!count)
    return NULL;
  size_t entry_size = is_64_bit(elf) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
  if (header->e_phentsize != entry_size)
    return error_create("program headers of %u bytes, not %zu", header->e_phentsize, entry_size);
  struct cursor c = elf_cursor(elf, elf->file);
  cursor_seek(&c, header->e_phoff);
  if (!cursor_has_room(&c, count, entry_size))
    return error_create("the program headers at offset %#" PRIx64 " end past the file's %zu bytes",
                        header->e_phoff, elf->file.size);
  for (size_t i = 0; i < count; i++) {
    Elf64_Phdr segment = read_segment(elf, &c);
    vec_push(&elf->segments, segment);
  }
  return NULL;
}

static struct error *read_headers(struct elf_headers *elf) {
  struct cursor c = cursor_over(elf->file);
  cursor_take(&c, SELFMAG);
  uint8_t class = cursor_u8(&c);
  uint8_t data = cursor_u8(&c);
  elf->word_size = class == ELFCLASS32 ? sizeof(uint32_t) : sizeof(uint64_t);
  elf->big_endian = data == ELFDATA2MSB;
  c = elf_cursor(elf, elf->file);
  Elf64_Ehdr header = read_file_header(elf, &c);
  if (c.failed)
    return error_create("it ends inside its header");
  if ((class != ELFCLASS32 && class != ELFCLASS64) || (data != ELFDATA2LSB && data != ELFDATA2MSB))
    return error_create("unknown class %u or byte order %u", class, data);
  elf->e_type = header.e_type;
  elf->e_machine = header.e_machine;

  struct error *err = read_sections(elf, &header);
  if (!err)
    err = check_section_names(elf, header.e_shstrndx);
  return err ? err : read_segments(elf, &header);
}

struct error *elf_headers_read(struct bytes file, struct elf_headers *elf) {
  *elf = (struct elf_headers){.file = file};
  if (file.size < SELFMAG || memcmp(file.data, ELFMAG, SELFMAG) != 0)
    return refuse_other_format(file);
  return error_advise(error_wrap(read_headers(elf), "damaged ELF file"), "copy or build it again");
}

void elf_headers_deinit(struct elf_headers *elf) {
  vec_deinit(&elf->segments);
  vec_deinit(&elf->sections);
}

static struct build_id build_id_in_notes(const struct elf_headers *elf, struct bytes notes,
                                         uint64_t alignment) {
  /* Linkers put the id among the first few notes, and many headers may claim the same bytes. */
  enum { MAX_NOTES = 256 };
  size_t padding = alignment == 8 ? 7 : 3;
  struct cursor c = elf_cursor(elf, notes);
  for (unsigned i = 0; i < MAX_NOTES && cursor_left(&c); i++) {
    uint32_t n_namesz = cursor_u32(&c);
    uint32_t n_descsz = cursor_u32(&c);
    uint32_t n_type = cursor_u32(&c);
    const uint8_t *name = cursor_take(&c, n_namesz);
    cursor_take(&c, -c.pos & padding);
    const uint8_t *desc = cursor_take(&c, n_descsz);
    if (name && desc && n_type == NT_GNU_BUILD_ID && n_namesz == sizeof ELF_NOTE_GNU &&
        memcmp(name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
      return build_id_from_bytes(desc, n_descsz);
    cursor_take(&c, -c.pos & padding);
  }
  return (struct build_id){0};
}

struct build_id elf_build_id(const struct elf_headers *elf) {
  struct build_id id = {0};
  for (size_t i = 0; i < elf->sections.count && !id.size; i++)
    if (elf->sections.items[i].sh_type == SHT_NOTE)
      id = build_id_in_notes(elf, elf_section_bytes(elf, i), elf->sections.items[i].sh_addralign);
  for (size_t i = 0; i < elf->segments.count && !id.size; i++) {
    const Elf64_Phdr *segment = &elf->segments.items[i];
    if (segment->p_type == PT_NOTE)
      id = build_id_in_notes(elf, elf_file_range(elf, segment->p_offset, segment->p_filesz),
                             segment->p_align);
  }
  return id;
}
