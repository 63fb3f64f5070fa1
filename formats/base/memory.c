#include "formats/base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only large blocks get huge pages. A virtual machine gives its free huge pages back to the host,
 * and fetching them again can double the time of a short run. */
enum { LARGE_BLOCK_SIZE = 32 << 20, HEAP_STEP = 4 << 20, VEC_FIRST_CAPACITY = 8 };

void memory_exhausted(void) {
  (void)fputs("profconv: error: out of memory; raise the memory limit, or convert fewer inputs at "
              "a time and merge the results\n",
              stderr);
  _exit(EXIT_FAILURE);
}

static size_t total_size(size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size))
    memory_exhausted();
  return size ? size : 1;
}

void memory_tune_process(void) {
  mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_SIZE);
  mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK_SIZE);
  mallopt(M_TOP_PAD, HEAP_STEP);
}

static void *checked(void *block, size_t size) {
  if (!block)
    memory_exhausted();
  if (size >= LARGE_BLOCK_SIZE) {
    /* Advise whole pages: a mapping that is split by advice can no longer grow in place. */
    size_t lead = (uintptr_t)block % (size_t)getpagesize();
    (void)madvise((char *)block - lead, size + lead, MADV_HUGEPAGE);
  }
  return block;
}

void *memory_array(size_t count, size_t item_size) {
  return memory_resize(NULL, count, item_size);
}

void *memory_zeroed(size_t count, size_t item_size) {
  size_t size = total_size(count, item_size);
  return checked(calloc(1, size), size);
}

void *memory_resize(void *items, size_t count, size_t item_size) {
  size_t size = total_size(count, item_size);
  return checked(realloc(items, size), size);
}

void *memory_copy(const void *items, size_t count, size_t item_size) {
  void *copy = memory_array(count, item_size);
  if (count)
    memcpy(copy, items, count * item_size);
  return copy;
}

char *memory_string(const char *text) {
  return memory_copy(text, strlen(text) + 1, 1);
}

char *memory_vprintf(const char *format, va_list arguments) {
  char *text;
  if (vasprintf(&text, format, arguments) < 0)
    memory_exhausted();
  return text;
}

char *memory_printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = memory_vprintf(format, arguments);
  va_end(arguments);
  return text;
}

void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *)) {
  if (count > 1)
    qsort(items, count, item_size, compare);
}

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
  *capacity = MAX(MAX(needed, *capacity * 2), (size_t)VEC_FIRST_CAPACITY);
  return memory_resize(items, *capacity, item_size);
}
