#include "formats/base/arena.h"
#include "formats/base/mapped_file.h"
#include "symbolize/shared_library.h"
#include "symbolize/unwind_rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <unistd.h>

struct libdw {
  __typeof__(elf_version) *elf_version;
  __typeof__(elf_begin) *elf_begin;
  __typeof__(elf_cntl) *elf_cntl;
  __typeof__(elf_end) *elf_end;
  __typeof__(dwarf_begin_elf) *dwarf_begin_elf;
  __typeof__(dwarf_end) *dwarf_end;
  __typeof__(dwarf_getcfi) *dwarf_getcfi;
  __typeof__(dwarf_getcfi_elf) *dwarf_getcfi_elf;
  __typeof__(dwarf_cfi_end) *dwarf_cfi_end;
  __typeof__(dwarf_cfi_addrframe) *dwarf_cfi_addrframe;
  __typeof__(dwarf_frame_info) *dwarf_frame_info;
  __typeof__(dwarf_frame_cfa) *dwarf_frame_cfa;
  __typeof__(dwarf_frame_register) *dwarf_frame_register;
};

#define FUNCTION(name) LIBRARY_FUNCTION(struct libdw, name)
static const struct library_function libdw_functions[] = {
    FUNCTION(elf_version),
    FUNCTION(elf_begin),
    FUNCTION(elf_cntl),
    FUNCTION(elf_end),
    FUNCTION(dwarf_begin_elf),
    FUNCTION(dwarf_end),
    FUNCTION(dwarf_getcfi),
    FUNCTION(dwarf_getcfi_elf),
    FUNCTION(dwarf_cfi_end),
    FUNCTION(dwarf_cfi_addrframe),
    FUNCTION(dwarf_frame_info),
    FUNCTION(dwarf_frame_cfa),
    FUNCTION(dwarf_frame_register),
};

struct unwind_table {
  struct libdw dw;
  Elf *elf;
  Dwarf *dwarf; /* Owns `cfi`, if it is not null. */
  Dwarf_CFI *cfi;
  uint8_t register_count, stack_pointer;
  struct arena arena;
};

void unwind_table_close(struct unwind_table *table) {
  if (!table)
    return;
  if (table->dwarf)
    table->dw.dwarf_end(table->dwarf);
  else if (table->cfi)
    table->dw.dwarf_cfi_end(table->cfi);
  if (table->elf)
    table->dw.elf_end(table->elf);
  arena_deinit(&table->arena);
  free(table);
}

static void read_cfi(struct unwind_table *table, int fd, enum unwind_section section) {
  const struct libdw *dw = &table->dw;
  dw->elf_version(EV_CURRENT);
  if (!(table->elf = dw->elf_begin(fd, ELF_C_READ_MMAP, NULL)))
    return;
  if (section == UNWIND_EH_FRAME)
    table->cfi = dw->dwarf_getcfi_elf(table->elf);
  else if ((table->dwarf = dw->dwarf_begin_elf(table->elf, DWARF_C_READ, NULL)))
    table->cfi = dw->dwarf_getcfi(table->dwarf);
  dw->elf_cntl(table->elf, ELF_C_FDDONE);
}

struct error *unwind_table_open(const struct object *object, enum unwind_section section,
                                struct unwind_table **out) {
  *out = NULL;
  /* libdw would read all debug info only to find that this part is missing. */
  if (section == UNWIND_DEBUG_FRAME && !object_find_section(object, ".debug_frame") &&
      !object_find_section(object, ".zdebug_frame"))
    return NULL;
  struct unwind_table *table = memory_zeroed(1, sizeof *table);
  bool is_x86 = object_machine(object) == EM_X86_64;
  table->register_count = is_x86 ? X86_PC + 1 : AARCH64_SP + 1;
  table->stack_pointer = is_x86 ? X86_SP : AARCH64_SP;
  struct error *err = error_wrap(
      shared_library_load("libdw.so.1", libdw_functions, COUNT_OF(libdw_functions), &table->dw),
      "cannot unwind saved stacks");
  int fd;
  uint64_t size;
  if (!err && !(err = regular_file_open(object_path(object), &fd, &size))) {
    read_cfi(table, fd, section);
    close(fd);
  }
  if (table->cfi)
    *out = table;
  else
    unwind_table_close(table);
  return err;
}

/* Keeps the usual forms as a base and an offset, which are quick to apply. */
static struct unwind_value convert_value(struct unwind_table *table, const Dwarf_Op *ops,
                                         size_t count) {
  if (count == 1 && (ops->atom == DW_OP_bregx || ops->atom == DW_OP_regx) &&
      ops->number < UNWIND_MAX_REGISTERS)
    return (struct unwind_value){.base = (uint8_t)ops->number,
                                 .offset = ops->atom == DW_OP_bregx ? (int64_t)ops->number2 : 0};
  if (count && ops->atom == DW_OP_call_frame_cfa &&
      (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
    return (struct unwind_value){.base = UNWIND_BASE_CFA,
                                 .offset = count == 2 ? (int64_t)ops[1].number : 0};
  /* An expression without operations has no value. */
  if (count > UNWIND_MAX_OPS)
    count = 0;
  struct unwind_op *copy = arena_array(&table->arena, count, sizeof *copy);
  for (size_t i = 0; i < count; i++)
    copy[i] = (struct unwind_op){ops[i].atom, ops[i].number, ops[i].number2};
  return (struct unwind_value){
      .base = UNWIND_BASE_EXPRESSION, .op_count = (uint8_t)count, .ops = copy};
}

static void convert_registers(struct unwind_table *table, Dwarf_Frame *frame,
                              struct unwind_rule *rule) {
  struct unwind_restore restores[UNWIND_MAX_REGISTERS];
  for (uint8_t number = 0; number < table->register_count; number++) {
    Dwarf_Op room[3], *ops;
    size_t count;
    if (table->dw.dwarf_frame_register(frame, number, room, &ops, &count) != 0) {
      rule->has_caller = false;
      return;
    }
    /* Only for the return address does "undefined" differ from "unchanged" here: some versions of
     * libdw take rbx for undefined wherever a function has not saved it. */
    if (!count) {
      rule->has_caller &= !(ops && number == rule->return_register);
      continue;
    }
    bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    struct unwind_restore restore = {number, !is_value && ops->atom != DW_OP_regx,
                                     convert_value(table, ops, count - is_value)};
    bool is_usual_sp = number == table->stack_pointer && !restore.is_address &&
                       restore.value.base == UNWIND_BASE_CFA && !restore.value.offset;
    if (!is_usual_sp)
      restores[rule->restore_count++] = restore;
  }
  rule->restores = arena_copy(&table->arena, restores, rule->restore_count * sizeof *restores);
}

const struct unwind_rule *unwind_table_find(struct unwind_table *table, uint64_t elf_addr) {
  Dwarf_Frame *frame;
  if (table->dw.dwarf_cfi_addrframe(table->cfi, elf_addr, &frame) != 0)
    return NULL;
  struct unwind_rule *rule = arena_array(&table->arena, 1, sizeof *rule);
  int return_register = table->dw.dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
  Dwarf_Op *ops;
  size_t count;
  if (return_register >= 0 && (unsigned)return_register < table->register_count &&
      table->dw.dwarf_frame_cfa(frame, &ops, &count) == 0) {
    rule->has_caller = true;
    rule->return_register = (uint8_t)return_register;
    rule->cfa = convert_value(table, ops, count);
    convert_registers(table, frame, rule);
  }
  free(frame);
  return rule;
}
