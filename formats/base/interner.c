#include "formats/base/interner.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 64 };

/* Open addressing with linear probing, at most half full. */
struct interner_slot {
  uint32_t hash;
  uint32_t number_plus_one; /* 0 in a free slot. */
};

static uint32_t hash_of(const void *key, size_t size) {
  return (uint32_t)XXH3_64bits(key, size);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct interner_slot *probe(const struct interner *interner, uint32_t hash, const void *key,
                                   size_t size) {
  for (size_t i = hash;; i++) {
    struct interner_slot *slot = &interner->slots[i & (interner->slot_count - 1)];
    if (!slot->number_plus_one)
      return slot;
    if (slot->hash != hash)
      continue;
    struct bytes held = interner->keys.items[slot->number_plus_one - 1];
    if (held.size == size && (!size || memcmp(held.data, key, size) == 0))
      return slot;
  }
}

static void grow(struct interner *interner) {
  size_t count = MAX(interner->slot_count * 2, (size_t)FIRST_SLOT_COUNT);
  if (count > UINT32_MAX)
    memory_exhausted();
  struct interner_slot *slots = memory_zeroed(count, sizeof *slots);
  for (size_t old = 0; old < interner->slot_count; old++) {
    if (!interner->slots[old].number_plus_one)
      continue;
    size_t i = interner->slots[old].hash;
    while (slots[i & (count - 1)].number_plus_one)
      i++;
    slots[i & (count - 1)] = interner->slots[old];
  }
  free(interner->slots);
  interner->slots = slots;
  interner->slot_count = count;
}

uint32_t interner_add(struct interner *interner, const void *key, size_t size) {
  if (interner->keys.count * 2 >= interner->slot_count)
    grow(interner);
  uint32_t hash = hash_of(key, size);
  struct interner_slot *slot = probe(interner, hash, key, size);
  if (!slot->number_plus_one) {
    vec_push(&interner->keys, (struct bytes){arena_copy(&interner->arena, key, size), size});
    *slot = (struct interner_slot){hash, (uint32_t)interner->keys.count};
  }
  return slot->number_plus_one - 1;
}

uint32_t interner_find(const struct interner *interner, const void *key, size_t size) {
  if (!interner->slot_count)
    return NO_INDEX;
  uint32_t found = probe(interner, hash_of(key, size), key, size)->number_plus_one;
  return found ? found - 1 : NO_INDEX;
}

const char *interner_string(struct interner *interner, const char *text) {
  if (!text)
    return NULL;
  uint32_t number = interner_add(interner, text, strlen(text));
  return (const char *)interner->keys.items[number].data;
}

void interner_deinit(struct interner *interner) {
  vec_deinit(&interner->keys);
  free(interner->slots);
  arena_deinit(&interner->arena);
  *interner = (struct interner){0};
}
