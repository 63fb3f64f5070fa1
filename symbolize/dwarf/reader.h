/* One thread's state while it decodes DWARF. All zeros is a new reader. */
#pragma once

#include "formats/base/interner.h"
#include "symbolize/address_space.h"

/* Many units or entries may point at the same table or list, so that a small file could demand
 * endless work. In one batch a thread may do this many steps for each byte of the sections, and
 * WORK_FREE more. Compilers' output takes about one. */
enum { WORK_PER_BYTE = 32, WORK_FREE = 16 << 20 };

/* The items of a VEC, copied into an arena. */
#define arena_copy_vec(arena, vec)                                                                 \
  arena_copy(arena, (vec)->items, (vec)->count * sizeof *(vec)->items)

struct dwarf_reader {
  const struct address_space *code; /* Where live code is. */
  struct arena arena;               /* For what lasts as long as the debug info. */
  struct arena chain_arena;         /* For the frames of results. */
  struct interner abbrev_keys;
  VEC(const struct abbrev_table *) abbrev_tables; /* By the number of their key. */
  struct line_skimmer *skimmer;                   /* For the last line table. */
  int64_t work_left;
  const char *problem; /* The first damage met since this was cleared. */
};

/* Notes `problem`, a phrase that follows "has", unless it is null or comes second. Gives false. */
static inline bool reader_fail(struct dwarf_reader *reader, const char *problem) {
  if (!reader->problem)
    reader->problem = problem;
  return false;
}

/* False once the reader has done too much. */
static inline bool reader_spend(struct dwarf_reader *reader, uint64_t steps) {
  reader->work_left -= (int64_t)steps;
  return reader->work_left >= 0 || reader_fail(reader, "too many references to the same data");
}

/* Linkers leave the ranges of discarded code in place, starting at or near 0 or -1. */
static inline bool reader_is_live(const struct dwarf_reader *reader, uint64_t start, uint64_t end) {
  return start < end && address_space_find(reader->code, start);
}

static inline void reader_deinit(struct dwarf_reader *reader) {
  arena_deinit(&reader->arena);
  arena_deinit(&reader->chain_arena);
  interner_deinit(&reader->abbrev_keys);
  vec_deinit(&reader->abbrev_tables);
}
