#include "symbolize/object.h"

#include "formats/base/mapped_file.h"
#include "symbolize/elf_headers.h"

#include <llvm-c/Core.h>
#include <llvm-c/Object.h>

struct object {
  char *path;
  struct bytes mapping; /* Empty if the image is borrowed. */
  struct elf_headers elf;
  LLVMMemoryBufferRef buffer;
  LLVMBinaryRef binary;
  struct build_id build_id;
  VEC(struct object_section) sections;
  VEC(struct object_segment) segments;
  bool code_left_out; /* It is a debug file. */
};

static struct error *read_sections(struct object *object) {
  const struct elf_headers *elf = &object->elf;
  object->buffer = LLVMCreateMemoryBufferWithMemoryRange((const char *)elf->file.data,
                                                         elf->file.size, object->path, false);
  char *message = NULL;
  object->binary = LLVMCreateBinary(object->buffer, NULL, &message);
  if (!object->binary) {
    struct error *err = error_create("damaged ELF file: %s; copy or build it again", message);
    LLVMDisposeMessage(message);
    return err;
  }
  LLVMSectionIteratorRef at = LLVMObjectFileCopySectionIterator(object->binary);
  for (size_t i = 0; i < elf->sections.count; i++, LLVMMoveToNextSection(at)) {
    const Elf64_Shdr *header = &elf->sections.items[i];
    const char *name = LLVMGetSectionName(at);
    struct object_section section = {.name = name ? name : "",
                                     .elf_addr = LLVMGetSectionAddress(at),
                                     .size = LLVMGetSectionSize(at),
                                     .flags = header->sh_flags};
    if (header->sh_type != SHT_NOBITS)
      section.contents = (struct bytes){(const uint8_t *)LLVMGetSectionContents(at), section.size};
    else if (header->sh_flags & SHF_EXECINSTR)
      object->code_left_out = true;
    vec_push(&object->sections, section);
  }
  LLVMDisposeSectionIterator(at);
  return NULL;
}

/* A debug file keeps the addresses of its segments but not their place in the binary. Linkers put
 * each at the first offset after the one before that suits its alignment. */
static void read_segments(struct object *object) {
  uint64_t next_offset = 0;
  for (size_t i = 0; i < object->elf.segments.count; i++) {
    const Elf64_Phdr *header = &object->elf.segments.items[i];
    if (header->p_type != PT_LOAD)
      continue;
    struct object_segment segment = {.file_offset = header->p_offset,
                                     .file_size = header->p_filesz,
                                     .elf_addr = header->p_vaddr,
                                     .memory_size = header->p_memsz,
                                     .executable = header->p_flags & PF_X};
    if (object->code_left_out) {
      uint64_t padding = (header->p_vaddr - next_offset) & (MAX(header->p_align, 1) - 1);
      segment.file_offset = next_offset + padding;
      segment.file_size = segment.memory_size;
      next_offset = segment.file_offset + segment.file_size;
    }
    vec_push(&object->segments, segment);
  }
}

struct error *object_from_bytes(const char *name, struct bytes image, struct object **out) {
  struct object *object = memory_zeroed(1, sizeof *object);
  object->path = memory_string(name);
  struct error *err = elf_headers_read(image, &object->elf);
  if (!err)
    err = read_sections(object);
  if (err) {
    object_close(object);
    return error_wrap(err, "%s", name);
  }
  read_segments(object);
  object->build_id = elf_build_id(&object->elf);
  *out = object;
  return NULL;
}

struct error *object_open(const char *path, struct object **out) {
  struct bytes mapping = {0};
  struct error *err = mapped_file_open(path, &mapping);
  if (!err)
    err = object_from_bytes(path, mapping, out);
  if (err)
    mapped_file_close(&mapping);
  else
    (*out)->mapping = mapping;
  return err;
}

void object_release_pages(const struct object *object, unsigned threads) {
  mapped_file_release(object->mapping, threads);
}

void object_close(struct object *object) {
  if (!object)
    return;
  LLVMDisposeBinary(object->binary);
  LLVMDisposeMemoryBuffer(object->buffer);
  vec_deinit(&object->sections);
  vec_deinit(&object->segments);
  elf_headers_deinit(&object->elf);
  mapped_file_close(&object->mapping);
  free(object->path);
  free(object);
}

bool object_peek_build_id(const char *path, struct build_id *build_id) {
  struct bytes mapping = {0};
  struct elf_headers elf = {0};
  struct error *err = mapped_file_open(path, &mapping);
  if (!err)
    err = elf_headers_read(mapping, &elf);
  *build_id = err ? (struct build_id){0} : elf_build_id(&elf);
  error_destroy(err);
  elf_headers_deinit(&elf);
  mapped_file_close(&mapping);
  return build_id->size > 0;
}

const char *object_path(const struct object *object) {
  return object->path;
}

const struct build_id *object_build_id(const struct object *object) {
  return &object->build_id;
}

unsigned object_machine(const struct object *object) {
  return object->elf.e_machine;
}

const struct elf_headers *object_headers(const struct object *object) {
  return &object->elf;
}

static const Elf64_Phdr *find_segment(const struct object *object, uint32_t type) {
  for (size_t i = 0; i < object->elf.segments.count; i++)
    if (object->elf.segments.items[i].p_type == type)
      return &object->elf.segments.items[i];
  return NULL;
}

/* The stored bytes from `elf_addr` to the end of its segment. */
static struct bytes bytes_at(const struct object *object, uint64_t elf_addr, bool only_code) {
  for (size_t i = 0; i < object->segments.count && !object->code_left_out; i++) {
    const struct object_segment *segment = &object->segments.items[i];
    uint64_t skipped = elf_addr - segment->elf_addr;
    if (skipped < segment->file_size && (segment->executable || !only_code))
      return elf_file_range(&object->elf, segment->file_offset + skipped,
                            segment->file_size - skipped);
  }
  return (struct bytes){0};
}

static struct cursor dynamic_entries(const struct object *object) {
  const Elf64_Phdr *segment = object->code_left_out ? NULL : find_segment(object, PT_DYNAMIC);
  struct bytes entries = {0};
  if (segment)
    entries = elf_file_range(&object->elf, segment->p_offset, segment->p_filesz);
  return elf_cursor(&object->elf, entries);
}

static bool next_dynamic(const struct object *object, struct cursor *entries, int64_t tag,
                         uint64_t *value) {
  for (;;) {
    Elf64_Dyn entry = elf_read_dynamic(&object->elf, entries);
    if (entries->failed || entry.d_tag == DT_NULL)
      return false;
    if (entry.d_tag == tag) {
      *value = entry.d_un.d_val;
      return true;
    }
  }
}

static bool find_dynamic(const struct object *object, int64_t tag, uint64_t *value) {
  struct cursor entries = dynamic_entries(object);
  return next_dynamic(object, &entries, tag, value);
}

static struct bytes dynamic_strings(const struct object *object) {
  uint64_t elf_addr;
  uint64_t size;
  if (!find_dynamic(object, DT_STRTAB, &elf_addr) || !find_dynamic(object, DT_STRSZ, &size))
    return (struct bytes){0};
  struct bytes strings = bytes_at(object, elf_addr, false);
  strings.size = MIN(strings.size, size);
  return string_table_over(strings);
}

static const char *soname_of(const struct object *object) {
  uint64_t offset;
  if (!find_dynamic(object, DT_SONAME, &offset))
    return NULL;
  return string_table_at(dynamic_strings(object), offset);
}

bool object_is_program(const struct object *object) {
  if (object->elf.e_type != ET_DYN)
    return object->elf.e_type == ET_EXEC;
  uint64_t flags;
  if (find_dynamic(object, DT_FLAGS_1, &flags) && (flags & DF_1_PIE))
    return true;
  /* Older linkers leave the flag out. The C library has an interpreter too, but also a soname. */
  return find_segment(object, PT_INTERP) && !soname_of(object);
}

const char *object_library_name(const struct object *object) {
  const char *soname = soname_of(object);
  return soname ? soname : basename(object->path);
}

bool object_needs(const struct object *object, const struct object *library) {
  const char *soname = soname_of(library);
  struct bytes strings = dynamic_strings(object);
  struct cursor entries = dynamic_entries(object);
  uint64_t offset;
  while (next_dynamic(object, &entries, DT_NEEDED, &offset)) {
    const char *needed = string_table_at(strings, offset);
    if (needed && ((soname && strcmp(needed, soname) == 0) ||
                   strcmp(basename(needed), basename(library->path)) == 0))
      return true;
  }
  return false;
}

const struct object_segment *object_segments(const struct object *object, size_t *count) {
  *count = object->segments.count;
  return object->segments.items;
}

bool object_addr_of_offset(const struct object *object, uint64_t file_offset, uint64_t *elf_addr) {
  for (size_t i = 0; i < object->segments.count; i++) {
    const struct object_segment *segment = &object->segments.items[i];
    if (segment->executable && file_offset - segment->file_offset < segment->file_size) {
      *elf_addr = file_offset - segment->file_offset + segment->elf_addr;
      return true;
    }
  }
  return false;
}

struct bytes object_code_at(const struct object *object, uint64_t elf_addr) {
  return bytes_at(object, elf_addr, true);
}

const struct object_section *object_sections(const struct object *object, size_t *count) {
  *count = object->sections.count;
  return object->sections.items;
}

const struct object_section *object_find_section(const struct object *object, const char *name) {
  for (size_t i = 0; i < object->sections.count; i++) {
    const struct object_section *section = &object->sections.items[i];
    if (section->contents.size && strcmp(section->name, name) == 0)
      return section;
  }
  return NULL;
}
