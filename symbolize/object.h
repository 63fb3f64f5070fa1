/* An ELF executable, shared library or debug file. Once open it does not change, so any number of
 * threads may use it. Whatever it returns lives as long as it does. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/error.h"

struct elf_headers;
struct object;

/* A PT_LOAD program header. */
struct object_segment {
  uint64_t file_offset, file_size, elf_addr, memory_size;
  bool executable;
};

struct object_section {
  const char *name;
  struct bytes contents; /* As stored; empty if the file leaves them out. */
  uint64_t elf_addr, size;
  uint64_t flags; /* SHF_ constants. */
};

/* Opens regular files only. Errors name the file, and say what it is if it is not ELF. */
MUST_USE struct error *object_open(const char *path, struct object **out);

/* The same for an image in memory, which it borrows. `name` stands for the path. */
MUST_USE struct error *object_from_bytes(const char *name, struct bytes image, struct object **out);

/* Accepts null. */
void object_close(struct object *object);

/* Reads only the headers and notes of `path`. False if it is not an ELF file with a build id. */
bool object_peek_build_id(const char *path, struct build_id *build_id);

const char *object_path(const struct object *object);
const struct build_id *object_build_id(const struct object *object);
unsigned object_machine(const struct object *object); /* An EM_ constant. */

/* Whether it is an executable, position-independent or not, rather than a library. */
bool object_is_program(const struct object *object);

/* Whether one of the DT_NEEDED entries of `object` names `library`, by soname or by base name. */
bool object_needs(const struct object *object, const struct object *library);

/* Its soname, or else the base name of its path. */
const char *object_library_name(const struct object *object);

const struct object_segment *object_segments(const struct object *object, size_t *count);

/* Translates through the executable segment that holds `file_offset`. False if none does. */
bool object_addr_of_offset(const struct object *object, uint64_t file_offset, uint64_t *elf_addr);

/* The machine code from `elf_addr` to the end of its segment; empty if the file has none there. */
struct bytes object_code_at(const struct object *object, uint64_t elf_addr);

const struct object_section *object_sections(const struct object *object, size_t *count);

/* The first section of that name that has contents, or null. */
const struct object_section *object_find_section(const struct object *object, const char *name);

const struct elf_headers *object_headers(const struct object *object);

/* Frees the memory that reading the file has taken. All that points into it stays valid. */
void object_release_pages(const struct object *object, unsigned threads);
