/* A result file that appears whole or not at all.
 *
 * Bytes go to a file without a name, which replaces `path` on commit, so no failure or signal
 * leaves a partial or temporary file. A device, a pipe or "-" is written in place. A name that ends
 * in ".zst" is compressed. The first failure to write is kept for commit to report, and later
 * writes do nothing. One thread at a time. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"

struct output {
  uint8_t *next, *end; /* The free part of the buffer. */
  struct output_sink *sink;
};

/* Errors from an output name its file. */
MUST_USE struct error *output_open(struct output *out, const char *path);

/* An output that only collects its bytes, for output_contents. */
void output_open_memory(struct output *out);
struct bytes output_contents(const struct output *out);
void output_clear(struct output *out);

/* Finishes the file, gives it its name and closes `out`, whatever the result. */
MUST_USE struct error *output_commit(struct output *out);

/* Closes `out` and leaves `path` as it was. Accepts a closed output, and all zeros. */
void output_discard(struct output *out);

/* Commits if `err` is null, and otherwise discards and returns `err`. */
MUST_USE struct error *output_finish(struct output *out, struct error *err);

/* Hands buffered bytes to the system. False once a write has failed. */
bool output_flush(struct output *out);

/* How many bytes have been written, before compression. */
uint64_t output_offset(const struct output *out);

void output_make_room(struct output *out, size_t size);

/* Appends `size` unset bytes, for the caller to fill at once. */
static inline uint8_t *output_extend(struct output *out, size_t size) {
  if (UNLIKELY(size > (size_t)(out->end - out->next)))
    output_make_room(out, size);
  uint8_t *bytes = out->next;
  out->next += size;
  return bytes;
}

void output_bytes(struct output *out, const void *data, size_t size);
PRINTF_LIKE(2, 3) void output_printf(struct output *out, const char *format, ...);

/* Appends zeros up to the next offset that is a multiple of `alignment`. */
void output_align(struct output *out, size_t alignment);

/* A number as decimal text. */
void output_decimal(struct output *out, uint64_t value);

static inline void output_text(struct output *out, const char *text) {
  size_t size = strlen(text);
  memcpy(output_extend(out, size), text, size);
}

static inline void output_u8(struct output *out, uint8_t value) {
  *output_extend(out, 1) = value;
}

static inline void output_u16(struct output *out, uint16_t value) {
  store_le16(output_extend(out, sizeof value), value);
}

static inline void output_u32(struct output *out, uint32_t value) {
  store_le32(output_extend(out, sizeof value), value);
}

static inline void output_u64(struct output *out, uint64_t value) {
  store_le64(output_extend(out, sizeof value), value);
}

static inline void output_uleb(struct output *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    output_u8(out, (uint8_t)(value | 0x80));
  output_u8(out, (uint8_t)value);
}
