/* Attributes and small macros that C itself lacks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define MUST_USE __attribute__((warn_unused_result))
#define NEVER_NULL __attribute__((returns_nonnull))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* -1, 0 or 1, for the comparison functions of qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Tables refer to each other by 32-bit index. This one refers to nothing. */
#define NO_INDEX UINT32_MAX

__extension__ typedef unsigned __int128 uint128;

/* Borrowed bytes. */
struct bytes {
  const uint8_t *data;
  size_t size;
};

static inline uint64_t add_saturating(uint64_t a, uint64_t b) {
  return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t multiply_saturating(uint64_t a, uint64_t b) {
  uint64_t product;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}
