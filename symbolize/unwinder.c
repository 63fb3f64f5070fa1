#include "formats/base/cursor.h"
#include "symbolize/unwind_rule.h"

#include <dwarf.h>
#include <elf.h>

enum { WORD = sizeof(uint64_t) };

const struct unwind_rule unwind_rule_outermost = {.has_caller = false};

/* On both machines the frame pointer points at the caller's, and the return address follows. */
#define FRAME_POINTER_RULE(fp, link)                                                               \
  {                                                                                                \
    .has_caller = true, .return_register = (link), .restore_count = 2,                             \
    .cfa = {.base = (fp), .offset = 16}, .restores = (const struct unwind_restore[]) {             \
      {fp, true, {.base = UNWIND_BASE_CFA, .offset = -16}},                                        \
          {link, true, {.base = UNWIND_BASE_CFA, .offset = -8}},                                   \
    }                                                                                              \
  }

static const struct unwind_rule x86_frame_pointer = FRAME_POINTER_RULE(X86_FP, X86_PC);
static const struct unwind_rule aarch64_frame_pointer = FRAME_POINTER_RULE(AARCH64_FP, AARCH64_LR);

const struct unwind_rule *unwind_rule_frame_pointer(unsigned machine) {
  return machine == EM_X86_64 ? &x86_frame_pointer : &aarch64_frame_pointer;
}

static unsigned stack_pointer(const struct unwind_state *state) {
  return state->machine == EM_X86_64 ? X86_SP : AARCH64_SP;
}

static bool read_register(const struct unwind_state *state, uint64_t number, uint64_t *value) {
  if (number >= UNWIND_MAX_REGISTERS || !(state->known >> number & 1))
    return false;
  *value = state->registers[number];
  return true;
}

static bool read_stack(const struct unwind_state *state, uint64_t addr, uint64_t *value) {
  uint64_t offset = addr - state->stack_addr;
  if (state->stack.size < WORD || offset > state->stack.size - WORD)
    return false;
  *value = load_le64(state->stack.data + offset);
  return true;
}

void unwind_state_init(struct unwind_state *state, unsigned machine, struct bytes stack) {
  state->machine = machine;
  state->known = 0;
  state->stack = stack;
  state->pc_kind = ADDR_EXACT;
  /* Every frame but the first keeps a return address on the stack, whatever the rules say. */
  state->steps_left = (stack.size / WORD) + 1;
}

bool unwind_state_start(struct unwind_state *state) {
  return read_register(state, state->machine == EM_X86_64 ? X86_PC : AARCH64_PC, &state->pc) &&
         read_register(state, stack_pointer(state), &state->stack_addr);
}

/* False if `atom` is not an operation on two values. */
static bool combine(uint8_t atom, uint64_t a, uint64_t b, uint64_t *result) {
  switch (atom) {
  case DW_OP_plus:
    *result = a + b;
    return true;
  case DW_OP_minus:
    *result = a - b;
    return true;
  case DW_OP_mul:
    *result = a * b;
    return true;
  case DW_OP_and:
    *result = a & b;
    return true;
  case DW_OP_or:
    *result = a | b;
    return true;
  case DW_OP_shl:
    *result = b < 64 ? a << b : 0;
    return true;
  case DW_OP_shr:
    *result = b < 64 ? a >> b : 0;
    return true;
  case DW_OP_ge:
    *result = (int64_t)a >= (int64_t)b;
    return true;
  default:
    return false;
  }
}

/* False if `op` is not one that pushes a value, or the value is unknown. */
static bool produce(const struct unwind_state *state, const uint64_t *cfa,
                    const struct unwind_op *op, uint64_t *value) {
  if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
    *value = (uint64_t)op->atom - DW_OP_lit0;
  } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
    *value = op->number;
  } else if (op->atom == DW_OP_call_frame_cfa && cfa) {
    *value = *cfa;
  } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 &&
             read_register(state, (uint64_t)op->atom - DW_OP_breg0, value)) {
    *value += op->number;
  } else if (op->atom == DW_OP_bregx && read_register(state, op->number, value)) {
    *value += op->number2;
  } else {
    return false;
  }
  return true;
}

/* Knows the operations that toolchains use for PLT entries, signal frames and realigned stacks. */
static bool run_expression(const struct unwind_state *state, const uint64_t *cfa,
                           const struct unwind_value *value, uint64_t *result) {
  uint64_t stack[UNWIND_MAX_OPS];
  size_t depth = 0;
  for (const struct unwind_op *op = value->ops; op < value->ops + value->op_count; op++) {
    if (produce(state, cfa, op, &stack[depth]))
      depth++;
    else if (depth && op->atom == DW_OP_plus_uconst)
      stack[depth - 1] += op->number;
    else if ((depth && op->atom == DW_OP_drop) ||
             (depth > 1 &&
              combine(op->atom, stack[depth - 2], stack[depth - 1], &stack[depth - 2])))
      depth--;
    else if (!depth || op->atom != DW_OP_deref ||
             !read_stack(state, stack[depth - 1], &stack[depth - 1]))
      return false;
  }
  if (depth)
    *result = stack[depth - 1];
  return depth > 0;
}

/* `cfa` is null while that is what is being computed. */
static inline bool evaluate(const struct unwind_state *state, const uint64_t *cfa,
                            const struct unwind_value *value, uint64_t *result) {
  if (value->base == UNWIND_BASE_EXPRESSION)
    return run_expression(state, cfa, value, result);
  if (value->base == UNWIND_BASE_CFA && cfa)
    *result = *cfa;
  else if (!read_register(state, value->base, result))
    return false;
  *result += (uint64_t)value->offset;
  return true;
}

static bool recover(const struct unwind_state *state, const struct unwind_rule *rule, uint64_t cfa,
                    const struct unwind_restore *restore, uint64_t *result) {
  if (!evaluate(state, &cfa, &restore->value, result))
    return false;
  if (!restore->is_address || read_stack(state, *result, result))
    return true;
  /* In an epilogue, the rule still points at the slot of a register that was popped already. */
  return *result < state->stack_addr && restore->number != rule->return_register &&
         read_register(state, restore->number, result);
}

bool unwind_step(struct unwind_state *state, const struct unwind_rule *rule) {
  enum { AARCH64_ADDRESS_BITS = 48 };
  uint64_t cfa, values[UNWIND_MAX_REGISTERS], found = 0;
  if (!rule->has_caller || !state->steps_left-- || !evaluate(state, NULL, &rule->cfa, &cfa))
    return false;
  for (unsigned i = 0; i < rule->restore_count; i++)
    found |= (uint64_t)recover(state, rule, cfa, &rule->restores[i], &values[i]) << i;

  uint64_t callee_sp = state->registers[stack_pointer(state)];
  uint64_t callee_pc = state->pc;
  unwind_state_set(state, stack_pointer(state), cfa);
  for (unsigned i = 0; i < rule->restore_count; i++) {
    if (found >> i & 1)
      unwind_state_set(state, rule->restores[i].number, values[i]);
    else
      state->known &= ~(UINT64_C(1) << rule->restores[i].number);
  }
  if (!read_register(state, rule->return_register, &state->pc))
    return false;
  /* Pointer authentication signs the top bits. */
  if (state->machine == EM_AARCH64)
    state->pc &= (UINT64_C(1) << AARCH64_ADDRESS_BITS) - 1;
  state->pc_kind = rule->is_signal_frame ? ADDR_EXACT : ADDR_RETURN;
  /* A signal handler may run on a stack of its own. */
  bool moved_up = cfa > callee_sp || (cfa == callee_sp && state->pc != callee_pc);
  return state->pc && (moved_up || rule->is_signal_frame);
}
