#include "formats/base/arena.h"

#include "formats/base/memory.h"

#include <string.h>

enum { ALIGNMENT = 8, FIRST_BLOCK_SIZE = 2 << 10, LARGEST_SHARED_BLOCK_SIZE = 1 << 20 };

struct arena_block {
  struct arena_block *older;
  size_t size;
  _Alignas(ALIGNMENT) uint8_t bytes[];
};

static void add_block(struct arena *arena, size_t needed) {
  size_t size = arena->blocks ? MIN(arena->blocks->size * 2, (size_t)LARGEST_SHARED_BLOCK_SIZE)
                              : FIRST_BLOCK_SIZE;
  size = MAX(size, needed);
  struct arena_block *block = memory_array(1, sizeof *block + size);
  block->older = arena->blocks;
  block->size = size;
  *arena = (struct arena){.blocks = block, .next = block->bytes, .left = size};
}

static void *take(struct arena *arena, size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX)
    memory_exhausted();
  size = roundup(size, (size_t)ALIGNMENT);
  if (!arena->next || size > arena->left)
    add_block(arena, size);
  void *bytes = arena->next;
  arena->next += size;
  arena->left -= size;
  return bytes;
}

void *arena_array(struct arena *arena, size_t count, size_t item_size) {
  return memset(take(arena, count, item_size), 0, count * item_size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size) {
  uint8_t *copy = take(arena, size + 1, 1);
  if (size)
    memcpy(copy, data, size);
  copy[size] = 0;
  return copy;
}

char *arena_string(struct arena *arena, const char *text) {
  return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = memory_vprintf(format, arguments);
  va_end(arguments);
  char *copy = arena_string(arena, text);
  free(text);
  return copy;
}

void arena_adopt(struct arena *arena, struct arena *from) {
  struct arena_block **oldest = &from->blocks;
  while (*oldest)
    oldest = &(*oldest)->older;
  *oldest = arena->blocks;
  arena->blocks = from->blocks;
  *from = (struct arena){0};
}

void arena_deinit(struct arena *arena) {
  for (struct arena_block *block = arena->blocks; block;) {
    struct arena_block *older = block->older;
    free(block);
    block = older;
  }
  *arena = (struct arena){0};
}
