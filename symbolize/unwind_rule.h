/* What unwind_table.c decodes and unwinder.c applies. */
#pragma once

#include "symbolize/unwinder.h"

/* One operation of a DWARF expression. */
struct unwind_op {
  uint8_t atom;
  uint64_t number, number2;
};

enum { UNWIND_MAX_OPS = 64 };

/* A value: a register or the frame address plus an offset, or else that of an expression. */
struct unwind_value {
  uint8_t base; /* A register, UNWIND_BASE_CFA or UNWIND_BASE_EXPRESSION. */
  uint8_t op_count;
  int64_t offset;
  const struct unwind_op *ops;
};

enum { UNWIND_BASE_CFA = UNWIND_MAX_REGISTERS, UNWIND_BASE_EXPRESSION };

struct unwind_restore {
  uint8_t number;
  bool is_address; /* The register was saved at `value`, rather than being equal to it. */
  struct unwind_value value;
};

struct unwind_rule {
  bool has_caller;
  bool is_signal_frame; /* Its caller was interrupted, and made no call. */
  uint8_t return_register;
  uint8_t restore_count;
  struct unwind_value cfa;
  const struct unwind_restore *restores; /* Other registers keep their values. */
};

enum { X86_FP = 6, X86_SP = 7, X86_PC = 16 };
enum { AARCH64_FP = 29, AARCH64_LR = 30, AARCH64_SP = 31, AARCH64_PC = 32 };
