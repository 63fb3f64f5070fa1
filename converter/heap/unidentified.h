/* Raw versions 1 and 2 record no build ids. The one named program is accepted for such a dump if
 * its code has the extent of the first segment, and the PCs there are the ends of its calls. */
#pragma once

#include "converter/session.h"
#include "formats/memprof_raw/read.h"
#include "symbolize/disassembler.h"

struct unidentified_program {
  struct binary *binary;
  struct disassembler *disassembler;
  uint64_t elf_start; /* The ELF address of the segment's start. */
  bool has_stray_pcs;
};

/* Finds the program and checks the extent. Deinitialize after a failure too. */
MUST_USE struct error *unidentified_program_init(struct unidentified_program *program,
                                                 const struct session *session,
                                                 const struct raw_dump *dump);
void unidentified_program_deinit(struct unidentified_program *program);

/* The location for a PC of the program's segment. */
uint32_t unidentified_program_locate(struct unidentified_program *program, struct code_table *code,
                                     uint32_t module, uint64_t elf_addr);

/* Checks the PCs of the dump, whose contexts are the last of `contexts`. */
MUST_USE struct error *unidentified_program_check(const struct unidentified_program *program,
                                                  struct code_table *code,
                                                  const struct raw_dump *dump,
                                                  const struct heap_contexts *contexts);
