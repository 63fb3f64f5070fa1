#include "symbolize/disassembler.h"

#include "formats/base/memory.h"

#include <elf.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <pthread.h>
#include <string.h>

/* llvm-c tells an instruction's kind only through its text. */
struct mnemonic {
  const char *text;
  enum instruction_kind kind;
};

struct architecture {
  unsigned machine;
  const char *triple, *features;
  unsigned alignment, shortest_call, longest_call;
  const struct mnemonic *mnemonics; /* Ends with a null text. */
};

struct disassembler {
  const struct object *object;
  const struct architecture *architecture;
  LLVMDisasmContextRef context;
};

static const struct mnemonic x86_mnemonics[] = {
    {"callq", INSTRUCTION_CALL},
    {"jmp", INSTRUCTION_JUMP},
    {"retq", INSTRUCTION_RETURN},
    {NULL, INSTRUCTION_OTHER},
};

static const struct mnemonic aarch64_mnemonics[] = {
    {"bl", INSTRUCTION_CALL},    {"blr", INSTRUCTION_CALL},     {"blraa", INSTRUCTION_CALL},
    {"blrab", INSTRUCTION_CALL}, {"blraaz", INSTRUCTION_CALL},  {"blrabz", INSTRUCTION_CALL},
    {"b", INSTRUCTION_JUMP},

    {"ret", INSTRUCTION_RETURN}, {"retaa", INSTRUCTION_RETURN}, {"retab", INSTRUCTION_RETURN},
    {NULL, INSTRUCTION_OTHER},
};

static const struct architecture architectures[] = {
    {EM_X86_64, "x86_64-linux-gnu", "", 1, 2, 9, x86_mnemonics},
    {EM_AARCH64, "aarch64-linux-gnu", "+all", 4, 4, 4, aarch64_mnemonics},
};

static void register_targets(void) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64Disassembler();
}

struct error *disassembler_create(const struct object *object, struct disassembler **out) {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  for (size_t i = 0; i < COUNT_OF(architectures); i++) {
    const struct architecture *architecture = &architectures[i];
    if (architecture->machine != object_machine(object))
      continue;
    pthread_once(&registered, register_targets);
    LLVMDisasmContextRef context = LLVMCreateDisasmCPUFeatures(
        architecture->triple, "", architecture->features, NULL, 0, NULL, NULL);
    if (!context)
      break;
    *out = memory_copy(&(struct disassembler){object, architecture, context}, 1, sizeof **out);
    return NULL;
  }
  return error_create("%s: cannot decode the instructions of ELF machine %u; only x86-64 and "
                      "AArch64 are supported",
                      object_path(object), object_machine(object));
}

void disassembler_destroy(struct disassembler *disassembler) {
  if (disassembler)
    LLVMDisasmDispose(disassembler->context);
  free(disassembler);
}

/* The text is "\tMNEMONIC\tOPERANDS", and x86 prefixes such as "notrack" come first in the same
 * way. No operand is spelled like one of our mnemonics. */
static enum instruction_kind kind_of_text(const struct mnemonic *mnemonics, const char *text) {
  while (*(text += strspn(text, "\t"))) {
    size_t length = strcspn(text, "\t");
    for (const struct mnemonic *known = mnemonics; known->text; known++) {
      if (known->text[0] == text[0] && !strncmp(known->text, text, length) && !known->text[length])
        return known->kind;
    }
    text += length;
  }
  return INSTRUCTION_OTHER;
}

struct instruction disassembler_decode(struct disassembler *disassembler, uint64_t elf_addr) {
  enum { LONGEST_INSTRUCTION = 15 };
  struct bytes code = object_code_at(disassembler->object, elf_addr);
  char text[64];
  size_t length = code.size ? LLVMDisasmInstruction(disassembler->context, (uint8_t *)code.data,
                                                    MIN(code.size, (size_t)LONGEST_INSTRUCTION),
                                                    elf_addr, text, sizeof text)
                            : 0;
  if (!length)
    return (struct instruction){0, INSTRUCTION_OTHER};
  return (struct instruction){(uint8_t)length,
                              kind_of_text(disassembler->architecture->mnemonics, text)};
}

unsigned disassembler_alignment(const struct disassembler *disassembler) {
  return disassembler->architecture->alignment;
}

bool disassembler_call_ends_at(struct disassembler *disassembler, uint64_t elf_addr) {
  const struct architecture *architecture = disassembler->architecture;
  for (unsigned length = architecture->shortest_call;
       length <= architecture->longest_call && length - 1 <= elf_addr; length++) {
    struct instruction instruction = disassembler_decode(disassembler, elf_addr - (length - 1));
    if (instruction.length == length && instruction.kind == INSTRUCTION_CALL)
      return true;
  }
  return false;
}
