/* Bounds-checked reading of bytes that came from a file.
 *
 * A cursor remembers its first overrun and yields zeros afterwards, so a record needs one check
 * of `failed`. Loops must test it too. */
#pragma once

#include "formats/base/compiler.h"

#include <endian.h>
#include <string.h>

struct cursor {
  const uint8_t *data;
  size_t size, pos; /* After a failure, pos stays at the read that failed. */
  bool failed;
  bool big_endian;
};

#define DEFINE_UNALIGNED_ACCESS(bits)                                                              \
  static inline uint##bits##_t load_le##bits(const void *from) {                                   \
    uint##bits##_t value;                                                                          \
    memcpy(&value, from, sizeof value);                                                            \
    return le##bits##toh(value);                                                                   \
  }                                                                                                \
  static inline void store_le##bits(void *to, uint##bits##_t value) {                              \
    value = htole##bits(value);                                                                    \
    memcpy(to, &value, sizeof value);                                                              \
  }
DEFINE_UNALIGNED_ACCESS(16)
DEFINE_UNALIGNED_ACCESS(32)
DEFINE_UNALIGNED_ACCESS(64)
#undef DEFINE_UNALIGNED_ACCESS

static inline struct cursor cursor_over(struct bytes bytes) {
  return (struct cursor){.data = bytes.data, .size = bytes.size};
}

static inline size_t cursor_left(const struct cursor *c) {
  return c->failed ? 0 : c->size - c->pos;
}

static inline void cursor_seek(struct cursor *c, uint64_t pos) {
  if (c->failed || pos > c->size)
    c->failed = true;
  else
    c->pos = pos;
}

/* The next `count` bytes, or null. */
static inline const uint8_t *cursor_take(struct cursor *c, uint64_t count) {
  if (UNLIKELY(c->failed || count > c->size - c->pos)) {
    c->failed = true;
    return NULL;
  }
  const uint8_t *bytes = c->data ? c->data + c->pos : NULL;
  c->pos += count;
  return bytes;
}

/* Fails the cursor unless `count` items of at least `item_size` bytes can follow. */
static inline bool cursor_has_room(struct cursor *c, uint64_t count, size_t item_size) {
  if (count > cursor_left(c) / item_size)
    c->failed = true;
  return !c->failed;
}

/* A cursor over just the next `count` bytes, which `c` moves past. */
static inline struct cursor cursor_split(struct cursor *c, uint64_t count) {
  const uint8_t *bytes = cursor_take(c, count);
  return (struct cursor){
      .data = bytes, .size = bytes ? count : 0, .failed = c->failed, .big_endian = c->big_endian};
}

static inline uint8_t cursor_u8(struct cursor *c) {
  const uint8_t *bytes = cursor_take(c, 1);
  return bytes ? *bytes : 0;
}

static inline uint16_t cursor_u16(struct cursor *c) {
  const uint8_t *bytes = cursor_take(c, sizeof(uint16_t));
  uint16_t value = bytes ? load_le16(bytes) : 0;
  return c->big_endian ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *c) {
  const uint8_t *bytes = cursor_take(c, sizeof(uint32_t));
  uint32_t value = bytes ? load_le32(bytes) : 0;
  return c->big_endian ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *c) {
  const uint8_t *bytes = cursor_take(c, sizeof(uint64_t));
  uint64_t value = bytes ? load_le64(bytes) : 0;
  return c->big_endian ? __builtin_bswap64(value) : value;
}

/* An unsigned integer of `size` bytes, at most 8. */
static inline uint64_t cursor_uint(struct cursor *c, unsigned size) {
  if (size == sizeof(uint32_t))
    return cursor_u32(c);
  if (size == sizeof(uint64_t))
    return cursor_u64(c);
  const uint8_t *bytes = cursor_take(c, size);
  uint64_t value = 0;
  for (unsigned i = 0; bytes && i < size; i++)
    value = value << 8 | bytes[c->big_endian ? i : size - 1 - i];
  return value;
}

/* Bits past the 64th are ignored: producers pad these numbers to a fixed width. */
static inline uint64_t cursor_leb(struct cursor *c, bool is_signed) {
  uint64_t value = 0;
  size_t shift = 0;
  uint8_t byte;
  do {
    byte = cursor_u8(c);
    if (shift < 64)
      value |= (uint64_t)(byte & 0x7f) << shift;
    shift += 7;
  } while (byte & 0x80);
  if (is_signed && shift < 64 && (byte & 0x40))
    value |= UINT64_MAX << shift;
  return value;
}

static inline uint64_t cursor_uleb(struct cursor *c) {
  return cursor_leb(c, false);
}

static inline int64_t cursor_sleb(struct cursor *c) {
  return (int64_t)cursor_leb(c, true);
}

/* A string with its terminator inside the cursor's bytes, or "" on failure. */
static inline const char *cursor_string(struct cursor *c) {
  const uint8_t *start = cursor_left(c) ? c->data + c->pos : NULL;
  const uint8_t *end = start ? memchr(start, 0, cursor_left(c)) : NULL;
  if (!end) {
    c->failed = true;
    return "";
  }
  c->pos += (size_t)(end - start) + 1;
  return (const char *)start;
}
