/* The code that a profile's stacks point at: modules, locations in them, and source frames.
 *
 * A stack is a list of location numbers. Readers add locations, each distinct one once, and
 * symbolizing later fills in their frames. All zeros is an empty one.
 * One thread at a time may change it. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/interner.h"

/* An executable, a library, the kernel or a region of generated code. */
struct module {
  struct build_id build_id;
  const char *path; /* As recorded, or else of the binary that matched; "" if unknown. */
  bool is_program;  /* Some process ran it as its main program. */
};

/* A position in the source. A frame from an indexed profile has only the first four fields, until
 * a binary names it. For people, its strings are interned in the table, so equal ones are one
 * pointer. For a compiler, they stay the symbolizer's. */
struct frame {
  uint64_t guid; /* See function_guid.h. */
  uint32_t column;
  uint16_t line_offset; /* line - start_line, in the 16 bits that clang matches. */
  bool is_inline;       /* Its code was inlined into the next frame's. */
  uint32_t line, start_line, discriminator;
  const char *name; /* The linkage name, not demangled; null if unknown. */
  const char *file; /* Null if unknown. */
};

/* What an indexed profile stores of a frame besides its GUID, as one number. */
static inline uint64_t frame_position(const struct frame *frame) {
  return (uint64_t)frame->is_inline << 48 | (uint64_t)frame->line_offset << 32 | frame->column;
}

/* Whether a compiler can use a location and, if not, why. Views show all of them. */
enum location_state {
  LOCATION_PENDING,       /* Not symbolized yet. */
  LOCATION_RESOLVED,      /* Its frames come from debug info, or from an indexed profile. */
  LOCATION_RUNTIME,       /* In one of the profiler's own source files. */
  LOCATION_UNMAPPED,      /* In no module. */
  LOCATION_NO_BINARY,     /* In a module whose binary we were not given. */
  LOCATION_NO_DEBUG_INFO, /* No unit covers it. It may have one frame, named by a symbol. */
  LOCATION_INCOMPLETE, /* Its unit is damaged, or lacks the names and lines that clang matches. */
  LOCATION_STATE_COUNT
};

/* A short name for scripts, and a phrase for people. */
const char *location_state_key(enum location_state state);
const char *location_state_text(enum location_state state);

/* One instruction, or one inline chain of an indexed profile. */
struct location {
  uint64_t addr;   /* The ELF address; the runtime address if unmapped; 0 for a bare chain. */
  uint32_t module; /* NO_INDEX if unmapped, and for a bare chain. */
  enum location_state state;
  const struct frame *frames; /* Innermost first. */
  uint32_t frame_count;
};

struct code_table {
  VEC(struct module) modules;
  VEC(struct location) locations;
  struct interner module_keys, location_keys, strings;
  VEC(uint64_t) key; /* Scratch space. */
  struct arena arena;
};

/* The module with this build id and recorded path, either of which may be empty. */
uint32_t code_table_module(struct code_table *code, const struct build_id *build_id,
                           const char *path);

/* The location of an instruction, which starts out pending, or unmapped if `module` is NO_INDEX. */
uint32_t code_table_address(struct code_table *code, uint32_t module, uint64_t addr);

/* The resolved location that is just these frames, innermost first. Chains are one location if
 * they agree in the four fields that an indexed profile stores; the first one added is kept. */
uint32_t code_table_chain(struct code_table *code, const struct frame *frames, uint32_t count);

/* Gives a location this many frames of all zeros, for the caller to fill in. */
struct frame *code_table_new_frames(struct code_table *code, uint32_t location, uint32_t count);

/* A location without frames that stands at the leaf of a heap context to say that the context is
 * filed under the function `guid` alone, although its leaf lies elsewhere. Only hand-written
 * profiles do that. Its `addr` is the GUID. */
uint32_t code_table_owner(struct code_table *code, uint64_t guid);

static inline bool location_is_owner(const struct location *location) {
  return location->state == LOCATION_RESOLVED && location->frame_count == 0;
}

void code_table_deinit(struct code_table *code);

/* Borrowed location numbers, from the root to the leaf. */
struct stack {
  const uint32_t *locations;
  uint32_t depth;
};

/* Readers refuse a stack of more locations, or an inline chain of more frames, than this. */
enum { STACK_MAX_DEPTH = 65535 };
