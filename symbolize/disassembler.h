/* Instruction lengths and kinds, through llvm-c, for x86-64 and AArch64. One thread at a time. */
#pragma once

#include "symbolize/object.h"

struct disassembler;

/* `object` must outlive the disassembler. Fails, naming it, for another architecture. */
MUST_USE struct error *disassembler_create(const struct object *object, struct disassembler **out);
void disassembler_destroy(struct disassembler *disassembler);

enum instruction_kind {
  INSTRUCTION_OTHER, /* Conditional and indirect jumps too. */
  INSTRUCTION_CALL,
  INSTRUCTION_JUMP, /* Unconditional and direct. */
  INSTRUCTION_RETURN,
};

struct instruction {
  uint8_t length; /* 0 if the bytes are no instruction. */
  enum instruction_kind kind;
};

struct instruction disassembler_decode(struct disassembler *disassembler, uint64_t elf_addr);

/* Instructions start at multiples of this. */
unsigned disassembler_alignment(const struct disassembler *disassembler);

/* Whether a call instruction can be decoded whose last byte is at `elf_addr`. */
bool disassembler_call_ends_at(struct disassembler *disassembler, uint64_t elf_addr);
