#include "symbolize/unwind_rule.h"

#include "formats/base/cursor.h"
#include "unittests/test.h"

#include <dwarf.h>
#include <elf.h>

enum { SP = 0x7000 };

/* A stack of four words, 0x100 to 0x400. */
static struct unwind_state start_at(uint64_t pc) {
  static uint8_t stack[32];
  for (size_t i = 0; i < 4; i++)
    store_le64(stack + (i * 8), (i + 1) * 0x100);
  struct unwind_state state;
  unwind_state_init(&state, EM_X86_64, (struct bytes){stack, sizeof stack});
  unwind_state_set(&state, X86_PC, pc);
  unwind_state_set(&state, X86_SP, SP);
  ck_assert(unwind_state_start(&state));
  return state;
}

static const struct unwind_restore pushed[] = {
    {X86_PC, true, {.base = UNWIND_BASE_CFA, .offset = -8}},
    {X86_FP, true, {.base = UNWIND_BASE_CFA, .offset = -16}},
};

static const struct unwind_rule return_only = {.has_caller = true,
                                               .return_register = X86_PC,
                                               .restore_count = 1,
                                               .cfa = {.base = X86_SP, .offset = 8},
                                               .restores = pushed};

TEST(unwinding_stops_where_the_copy_of_the_stack_ends) {
  struct unwind_state state = start_at(1);
  for (uint64_t pc = 0x100; pc <= 0x400; pc += 0x100)
    ck_assert(unwind_step(&state, &return_only) && state.pc == pc && state.pc_kind == ADDR_RETURN);
  ck_assert(!unwind_step(&state, &return_only));
}

TEST(the_caller_of_a_signal_frame_is_exact) {
  struct unwind_rule rule = return_only;
  rule.is_signal_frame = true;
  struct unwind_state state = start_at(1);
  ck_assert(unwind_step(&state, &rule) && state.pc_kind == ADDR_EXACT);
}

TEST(a_register_that_was_popped_already_keeps_its_value) {
  struct unwind_rule rule = return_only;
  rule.restore_count = 2;
  struct unwind_state state = start_at(1);
  unwind_state_set(&state, X86_FP, SP + 16);
  ck_assert(unwind_step(&state, &rule));
  ck_assert(unwind_step(&state, unwind_rule_frame_pointer(EM_X86_64)) && state.pc == 0x400);
}

TEST(the_frame_of_a_plt_entry_depends_on_the_address_in_it) {
  static const struct unwind_op ops[] = {
      {DW_OP_breg7, 8, 0}, {DW_OP_breg16, 0, 0}, {DW_OP_lit15, 0, 0},
      {DW_OP_and, 0, 0},   {DW_OP_lit11, 0, 0},  {DW_OP_ge, 0, 0},
      {DW_OP_lit3, 0, 0},  {DW_OP_shl, 0, 0},    {DW_OP_plus, 0, 0}};
  struct unwind_rule rule = return_only;
  rule.cfa = (struct unwind_value){UNWIND_BASE_EXPRESSION, COUNT_OF(ops), 0, ops};
  struct unwind_state early = start_at(0x1a), late = start_at(0x1b), broken = start_at(0x1b);
  ck_assert(unwind_step(&early, &rule) && early.pc == 0x100);
  ck_assert(unwind_step(&late, &rule) && late.pc == 0x200);
  rule.cfa = (struct unwind_value){UNWIND_BASE_EXPRESSION, COUNT_OF(ops) - 1, 0, ops + 1};
  ck_assert(!unwind_step(&broken, &rule));
}

TEST(a_rule_that_never_reads_the_stack_still_comes_to_an_end) {
  struct unwind_rule rule = return_only;
  rule.restore_count = 0;
  struct unwind_state state = start_at(1);
  size_t steps = 0;
  while (steps < 100 && unwind_step(&state, &rule))
    steps++;
  ck_assert_uint_lt(steps, 100);
}
