/* What the functions of profconv.h share: crossing between its types and ours. */
#pragma once

#include "converter/include/profconv.h"
#include "formats/base/arena.h"
#include "formats/base/error.h"
#include "formats/base/memory.h"

static inline struct profconv_error *public_error(struct error *err) {
  return (struct profconv_error *)err;
}

/* Copies a caller's struct, which starts with its size, into this version's. Fields that the caller
 * does not know become zero; one that we do not know must be zero. Null is all zeros. */
MUST_USE struct error *options_copy(const void *given, void *options, size_t size);

/* Appends copies of `strings`, which is null or ends with null. */
void strings_copy(struct arena *arena, const char *const *strings, string_list *list);
