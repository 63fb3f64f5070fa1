/* Turns code addresses of one object file into source frames.
 *
 * Pass all addresses in one call: each compilation unit is then decoded once. A symbolizer may be
 * used by one thread at a time, and owns all that it returns. */
#pragma once

#include "formats/base/memory.h"
#include "symbolize/object.h"

/* Where to look for debug info that is not in the binary itself. */
struct debug_search {
  string_list directories; /* Empty stands for the system's. */
  const char *dwp_path;    /* Null stands for BINARY.dwp. */
  bool use_debuginfod;
};

enum symbol_use {
  SYMBOLS_NEVER,    /* Names come from DWARF alone, as the compiler needs them. */
  SYMBOLS_FALLBACK, /* Symbol tables, the debug file's too, name what DWARF does not. */
  SYMBOLS_OVERRIDE, /* The binary's own symbol names the outermost frame, as in llvm-symbolizer. */
};

struct symbolizer_options {
  const struct debug_search *search; /* Borrowed. */
  const struct reporter *reporter;   /* Borrowed; may be null. */
  unsigned threads;
  enum symbol_use symbols;
  bool full_paths; /* Join file names with their directories. */
  bool keep_units; /* More calls will follow: keep what was decoded. */

  /* What llvm-symbolizer's options need. */
  bool relative_paths; /* Leave the compilation's own directory out of full paths. */
  bool short_names;    /* Names as in the source, not linkage names. */
  bool start_files;    /* Fill in source_frame.start_file. */
};

#define NO_ADDR UINT64_MAX

/* Past these limits debug info counts as damaged. */
enum {
  MAX_INLINE_DEPTH = 1024,
  MAX_REFERENCE_CHAIN = 32, /* Entries searched for one function's name and place. */
};

struct source_frame {
  const char *name; /* The linkage name, else the plain one; not demangled; null if unknown. */
  const char *file; /* Null if unknown. */
  uint32_t line, column, discriminator;
  uint32_t start_line; /* 0 if unknown. */
  bool named_by_symbol;
  const char *start_file; /* Where the function is declared; null if unknown or not asked for. */
  uint64_t start_addr;    /* NO_ADDR if unknown. */
};

enum chain_status {
  CHAIN_FOUND,        /* DWARF describes the function, and every frame has a name. */
  CHAIN_NO_UNIT,      /* No compilation unit covers the address. */
  CHAIN_NO_FUNCTION,  /* A unit covers it, but none of its functions does. */
  CHAIN_MISSING_DWO,  /* Its unit is split, and the other half is missing. This was warned of. */
  CHAIN_DAMAGED_UNIT, /* This was warned of too. */
};

/* With a status other than CHAIN_FOUND there may still be frames, from symbols or line tables. */
struct frame_chain {
  const struct source_frame *frames; /* Innermost first. */
  uint32_t count;
  enum chain_status status;
  bool unit_has_start_lines; /* False for a unit that was built with plain -gmlt. */
};

struct symbolizer;

/* `object` must outlive the symbolizer. Having no debug info is not an error. */
MUST_USE struct error *symbolizer_create(const struct object *object,
                                         const struct symbolizer_options *options,
                                         struct symbolizer **out);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* Null if debug info was found; otherwise an error that names the binary and the places tried. */
MUST_USE struct error *symbolizer_require_debug_info(const struct symbolizer *symbolizer);

/* Fills chains[i] with the frames of elf_addrs[i]. Addresses may repeat and come in any order. One
 * without debug info gets a status that says why; that is not an error. */
MUST_USE struct error *symbolizer_resolve(struct symbolizer *symbolizer, const uint64_t *elf_addrs,
                                          size_t count, struct frame_chain *chains);

/* Frees the frames of all chains given so far, for a caller that keeps asking. */
void symbolizer_release_chains(struct symbolizer *symbolizer);

struct addr_range {
  uint64_t start, end; /* ELF addresses; `end` is exclusive. */
};

/* A function that DWARF defines. One that exists only inlined has no ranges. */
struct source_function {
  const char *name, *file; /* As in source_frame; `file` is where it is declared. */
  uint32_t start_line;
  uint64_t entry_addr;
  const struct addr_range *ranges;
  uint32_t range_count;
};

/* Lists the functions of the units that cover `elf_addrs`, or of all units if that is null, in an
 * order that does not depend on the threads. A function may be listed by several units. */
MUST_USE struct error *symbolizer_list_functions(struct symbolizer *symbolizer,
                                                 const uint64_t *elf_addrs, size_t addr_count,
                                                 const struct source_function **functions,
                                                 size_t *function_count);

typedef VEC(uint64_t) addr_list;

/* Appends the address of each symbol called `name`, plus `offset` if that is still inside it. */
void symbolizer_find_symbols(struct symbolizer *symbolizer, const char *name, uint64_t offset,
                             addr_list *elf_addrs);

/* The binary's separate debug file, or the binary if it holds DWARF itself, or else null. */
const struct object *symbolizer_debug_object(const struct symbolizer *symbolizer);

/* The files other than the binary that have been read so far. */
const string_list *symbolizer_files_used(const struct symbolizer *symbolizer);
