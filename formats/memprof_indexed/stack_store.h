/* The frames and stacks of a MemProf section, in whichever way its version stores them. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/model/record_intake.h"

/* Stacks can share their bytes, so a file may make us visit STACK_STORE_FREE_FRAMES frames, and
 * this many more for each of its bytes. Real profiles stay below 3. */
enum { STACK_STORE_FREE_FRAMES = 16 << 20, STACK_STORE_FRAMES_PER_BYTE = 64 };

/* File offsets. Those that a version lacks are 0. */
struct section_layout {
  unsigned version;
  uint64_t record_payload, record_table;
  uint64_t frame_payload; /* From version 3, the frame array. */
  uint64_t frame_table;
  uint64_t stack_payload; /* From version 3, the radix array. */
  uint64_t stack_table;
  uint64_t data_access;
};

struct stack_store {
  unsigned version;
  struct interner frame_ids, stack_ids; /* Before version 3. */
  VEC(uint32_t) frames;                 /* The intake's number for each frame of the file. */
  VEC(struct bytes) stacks;             /* Version 2: the frame ids of each. */
  struct bytes radix;
  size_t key_count;
  uint64_t frames_allowed;
  VEC(uint32_t) decoded;
};

/* How a record refers to a stack. */
struct stack_ref {
  uint32_t key; /* Below `key_count`; equal keys are one stack. NO_INDEX in versions 0-1. */
  struct bytes frame_ids; /* Before version 3. */
};

/* Borrows `file`. Deinitialize the store after a failure too. */
MUST_USE struct error *stack_store_init(struct stack_store *store, struct bytes file,
                                        const struct section_layout *layout,
                                        struct record_intake *intake);
void stack_store_deinit(struct stack_store *store);

/* Reads a reference from a record, and fails the cursor if it refers to nothing. */
struct stack_ref stack_store_read_ref(const struct stack_store *store, struct cursor *record);

/* Says that the reference `distance` bytes ahead in `record` is about to be decoded. */
void stack_store_prefetch(const struct stack_store *store, const struct cursor *record,
                          size_t distance);

enum stack_part { WHOLE_STACK, LEAF_CHAIN };

/* The frames last until the next call. */
MUST_USE struct error *stack_store_decode(struct stack_store *store, struct stack_ref ref,
                                          enum stack_part part, struct frame_list *frames);
