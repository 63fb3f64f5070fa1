/* Allocation that cannot fail, and growable arrays.
 *
 * Running out of memory ends the process with a message and status 1. So a size that the input's
 * length does not bound, such as a decompressed length, must go to plain malloc instead. Release
 * everything with free. */
#pragma once

#include "formats/base/compiler.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void memory_exhausted(void);

/* Makes malloc keep and reuse freed memory, since page faults are much of a short run. This
 * concerns the whole process, so the C library does not call it. */
void memory_tune_process(void);

/* Never null, even for no items. Large blocks get huge pages. */
NEVER_NULL void *memory_array(size_t count, size_t item_size);
NEVER_NULL void *memory_zeroed(size_t count, size_t item_size);
NEVER_NULL void *memory_resize(void *items, size_t count, size_t item_size);
NEVER_NULL void *memory_copy(const void *items, size_t count, size_t item_size);
NEVER_NULL char *memory_string(const char *text);
NEVER_NULL PRINTF_LIKE(1, 2) char *memory_printf(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *memory_vprintf(const char *format, va_list arguments);

/* qsort that accepts a null array of no items. */
void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));

/* A growable array. All zeros is an empty one. The macros evaluate `vec` more than once. */
#define VEC(type)                                                                                  \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

NEVER_NULL void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items. */
#define vec_reserve(vec, extra)                                                                    \
  ((void)(UNLIKELY(!(vec)->items || (extra) > (vec)->capacity - (vec)->count) &&                   \
          ((vec)->items =                                                                          \
               (__typeof__((vec)->items))vec_grow((void *)(vec)->items, &(vec)->capacity,          \
                                                  (vec)->count + (extra), sizeof *(vec)->items))))

/* Appends `extra` unset items, and gives the first. */
#define vec_extend(vec, extra)                                                                     \
  (vec_reserve(vec, extra), (vec)->count += (extra), (vec)->items + (vec)->count - (extra))

/* The value must not depend on `vec`. */
#define vec_push(vec, ...)                                                                         \
  (vec_reserve(vec, 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))

/* Appends the items of another vector. */
#define vec_append(vec, from)                                                                      \
  ((void)((from)->count && memcpy(vec_extend(vec, (from)->count), (from)->items,                   \
                                  (from)->count * sizeof *(vec)->items)))

#define vec_sort(vec, compare)                                                                     \
  sort_items((void *)(vec)->items, (vec)->count, sizeof *(vec)->items, compare)

#define vec_deinit(vec)                                                                            \
  (free((void *)(vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* Borrowed strings. */
typedef VEC(const char *) string_list;
