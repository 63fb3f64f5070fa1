/* The stack of one sample, from its call chain, its saved registers or its branch records. */
#pragma once

#include "converter/samples/replay.h"
#include "symbolize/unwinder.h"

/* The call frame information of one binary. Each source is opened when the ones before it fail. */
struct binary_unwind_tables {
  const struct object *code;
  struct unwind_table *tables[3]; /* .eh_frame, .debug_frame, and that of its debug file. */
  unsigned opened;
};

/* All zeros is a new one. It may serve many recordings in turn. */
struct stack_walker {
  VEC(uint32_t) sites; /* What the calls below append to, innermost first. */
  bool is_deferred;    /* The user part of the last sample will come with `cookie`. */
  uint64_t cookie;
  VEC(const struct unwind_rule *) rules; /* By site; null where not looked up yet. */
  VEC(struct binary_unwind_tables) binaries;
  bool cannot_unwind; /* Some sample has a saved stack of an architecture that we do not know. */
};

/* Takes a sample or a deferred chain. */
MUST_USE struct error *stack_walker_walk(struct stack_walker *walker, struct replay *replay,
                                         const struct perf_record *record);

/* Drops what it knows of the sites of one recording. */
void stack_walker_forget(struct stack_walker *walker);
void stack_walker_deinit(struct stack_walker *walker);
