/* Follows a saved copy of a stack from frame to frame, for x86-64 and AArch64.
 *
 * libdw decodes the call frame information of an address into a rule. The caller keeps the rule,
 * so each address is decoded once however many stacks pass through it. Registers have DWARF's
 * numbers. One thread at a time. */
#pragma once

#include "symbolize/address_space.h"
#include "symbolize/object.h"

/* How to get from a frame at one address to its caller. */
struct unwind_rule;

/* The rule of a frame that has no caller. */
extern const struct unwind_rule unwind_rule_outermost;

/* The rule for code that keeps a frame pointer. `machine` is EM_X86_64 or EM_AARCH64. */
const struct unwind_rule *unwind_rule_frame_pointer(unsigned machine);

struct unwind_table;

enum unwind_section { UNWIND_EH_FRAME, UNWIND_DEBUG_FRAME };

/* `*out` is null if the object has no usable section of that kind. Fails if libdw is missing. */
MUST_USE struct error *unwind_table_open(const struct object *object, enum unwind_section section,
                                         struct unwind_table **out);

/* Accepts null. */
void unwind_table_close(struct unwind_table *table);

/* Null if the table does not cover the address. The rule lives as long as the table. */
const struct unwind_rule *unwind_table_find(struct unwind_table *table, uint64_t elf_addr);

/* The last one is AArch64's pc. That of x86-64 is 16. */
enum { UNWIND_MAX_REGISTERS = 33 };

struct unwind_state {
  uint64_t pc;
  enum addr_kind pc_kind;
  unsigned machine;
  uint64_t registers[UNWIND_MAX_REGISTERS];
  uint64_t known; /* A bit for each register. */
  struct bytes stack;
  uint64_t stack_addr;
  size_t steps_left;
};

/* `stack` is the memory from the stack pointer on. Set the registers next, and then start. */
void unwind_state_init(struct unwind_state *state, unsigned machine, struct bytes stack);

static inline void unwind_state_set(struct unwind_state *state, unsigned number, uint64_t value) {
  state->registers[number] = value;
  state->known |= UINT64_C(1) << number;
}

/* False if the pc or the stack pointer was not set. */
bool unwind_state_start(struct unwind_state *state);

/* Moves to the caller. False at the outermost frame, and where the copy of the stack ends. */
bool unwind_step(struct unwind_state *state, const struct unwind_rule *rule);
