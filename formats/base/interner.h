/* Gives each distinct key a small number: 0, 1, 2 ... in order of first appearance.
 *
 * A key is any bytes, so a struct used as one must have no padding. Arrays indexed by these numbers
 * make the interner a map. All zeros is an empty one. One thread at a time may add. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/memory.h"

struct interner {
  VEC(struct bytes) keys; /* By number. Copies: stable, 8-aligned, with a zero byte after each. */
  struct interner_slot *slots;
  size_t slot_count;
  struct arena arena;
};

/* The key is new if the result equals the `keys.count` from before the call. */
uint32_t interner_add(struct interner *interner, const void *key, size_t size);

/* NO_INDEX if the key was never added. */
uint32_t interner_find(const struct interner *interner, const void *key, size_t size);

/* The interner's own copy of `text`: equal strings give one pointer. Null stays null. */
const char *interner_string(struct interner *interner, const char *text);

void interner_deinit(struct interner *interner);
