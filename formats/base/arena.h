/* Memory that is released all at once. All zeros is an empty arena. One thread at a time. */
#pragma once

#include "formats/base/compiler.h"

struct arena {
  struct arena_block *blocks;
  uint8_t *next;
  size_t left;
};

/* Zeroed, aligned to 8 bytes and never null. */
NEVER_NULL void *arena_array(struct arena *arena, size_t count, size_t item_size);

/* A copy of `size` bytes with a zero byte after it, so that it also serves for strings. */
NEVER_NULL void *arena_copy(struct arena *arena, const void *data, size_t size);

/* Null stays null. */
char *arena_string(struct arena *arena, const char *text);
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);

/* Moves all of `from` into `arena`, leaving `from` empty. */
void arena_adopt(struct arena *arena, struct arena *from);

/* Leaves the arena empty and usable. */
void arena_deinit(struct arena *arena);
