/* All the DWARF of one binary: sends each address to its unit, and decodes the units that are hit
 * in parallel. Warnings come from the calling thread, once for each cause. */
#pragma once

#include "formats/base/keyed.h"
#include "symbolize/dwarf/functions.h"

struct debug_info;

/* All is borrowed, and must outlive the debug info. */
struct debug_sources {
  const struct object *binary;
  const struct object *holder;     /* Of the DWARF: the binary, or its debug file. */
  const struct object *supplement; /* May be null. */
  const char *package_path;        /* A .dwp file; may be null. */
  const struct symbolizer_options *options;
  bool match_folded_lines; /* See index_options. */
  string_list *files_used; /* The .dwp and .dwo files are added as they are opened. */
};

MUST_USE struct error *debug_info_create(const struct debug_sources *sources,
                                         struct debug_info **out);

/* Accepts null. */
void debug_info_destroy(struct debug_info *info);

/* These two are symbolizer_resolve and symbolizer_list_functions without symbol tables. The chain
 * of an address that no unit covers is left as it is. */
MUST_USE struct error *debug_info_resolve(struct debug_info *info, const uint64_t *elf_addrs,
                                          size_t count, struct frame_chain *chains);
MUST_USE struct error *debug_info_list_functions(struct debug_info *info, const uint64_t *elf_addrs,
                                                 size_t addr_count, function_list *functions);

void debug_info_release_chains(struct debug_info *info);
