/* An input read from front to back through a window, in bounded memory.
 *
 * It may be a file, a pipe or "-" for standard input, and is decompressed on the fly if it starts
 * as zstd does. Offsets count decompressed bytes. A failure to read ends the stream early, and
 * stream_take_error then tells it from a real end. One thread at a time. */
#pragma once

#include "formats/base/error.h"

/* A compressed input may expand to STREAM_FREE_SIZE, of which STREAM_FREE_WINDOW may be in memory
 * at once. Beyond either, it may expand to STREAM_MAX_RATIO times its own size. */
#define STREAM_FREE_SIZE (UINT64_C(4) << 30)
enum { STREAM_FREE_WINDOW = 128 << 20, STREAM_MAX_RATIO = 1000 };

struct stream;

/* Errors from a stream do not name the file: its owner adds that. */
MUST_USE struct error *stream_open(const char *path, struct stream **out);

/* A stream over `contents`, which it borrows. */
struct stream *stream_from_bytes(struct bytes contents);
void stream_close(struct stream *stream);

/* The bytes from the current offset on: at least `wanted` of them unless the input ends first, and
 * often more. The window grows only as data arrives, so `wanted` may be an unchecked size. The
 * bytes stay valid until the next call that is not stream_offset or a stream_skip within them. */
struct bytes stream_peek(struct stream *stream, size_t wanted);

/* Everything that is left, for formats that need random access. */
static inline struct bytes stream_peek_all(struct stream *stream) {
  return stream_peek(stream, SIZE_MAX);
}

/* Moves forward. False if the input ends first. */
bool stream_skip(struct stream *stream, uint64_t count);

/* Lets stream_seek go backwards on a pipe too, by copying it to an unnamed temporary file. Call it
 * before the first skip. */
MUST_USE struct error *stream_make_seekable(struct stream *stream);

/* Moves to `offset`; backwards in compressed data means decoding from the start again. False if
 * the input ends first. */
bool stream_seek(struct stream *stream, uint64_t offset);

uint64_t stream_offset(const struct stream *stream);

/* The length of a plain regular file or of borrowed bytes, and 0 where it is not known. */
uint64_t stream_known_size(const struct stream *stream);

/* Why the stream ended early, or null. */
MUST_USE struct error *stream_take_error(struct stream *stream);

/* That error if there is one, and otherwise `err`, which it takes over and which may be null. */
MUST_USE struct error *stream_explain(struct stream *stream, struct error *err);
