#include "formats/base/output.h"

#include "formats/base/destination.h"
#include "formats/base/memory.h"

#include <stdio.h>
#include <zstd.h>

enum { BUFFER_SIZE = 256 << 10, MEMORY_BUFFER_SIZE = 256 };

struct output_sink {
  uint8_t *buffer;
  uint64_t flushed; /* Bytes that have left the buffer. */
  char *name;       /* For messages. Null for an output in memory. */
  struct destination destination;
  ZSTD_CCtx *zstd; /* Null unless compressing. */
  struct error *error;
};

static void start(struct output *out, size_t capacity) {
  out->sink = memory_zeroed(1, sizeof *out->sink);
  out->sink->destination.fd = -1;
  out->next = out->sink->buffer = memory_array(capacity, 1);
  out->end = out->next + capacity;
}

void output_open_memory(struct output *out) {
  start(out, MEMORY_BUFFER_SIZE);
}

struct bytes output_contents(const struct output *out) {
  return (struct bytes){out->sink->buffer, (size_t)(out->next - out->sink->buffer)};
}

void output_clear(struct output *out) {
  out->next = out->sink->buffer;
}

struct error *output_open(struct output *out, const char *path) {
  start(out, BUFFER_SIZE);
  struct output_sink *sink = out->sink;
  sink->name = memory_string(strcmp(path, "-") == 0 ? "standard output" : path);
  struct error *err = error_wrap(destination_open(&sink->destination, path), "%s", sink->name);
  if (err)
    return output_finish(out, err);
  const char *extension = strrchr(path, '.');
  if (extension && strcasecmp(extension, ".zst") == 0) {
    sink->zstd = ZSTD_createCCtx();
    if (!sink->zstd)
      memory_exhausted();
    ZSTD_CCtx_setParameter(sink->zstd, ZSTD_c_checksumFlag, 1);
  }
  return NULL;
}

static struct error *compress(struct output_sink *sink, struct bytes bytes,
                              ZSTD_EndDirective directive) {
  ZSTD_inBuffer in = {.src = bytes.data, .size = bytes.size};
  ZSTD_outBuffer packed = {.dst = memory_array(BUFFER_SIZE, 1), .size = BUFFER_SIZE};
  struct error *err = NULL;
  size_t pending;
  do {
    packed.pos = 0;
    pending = ZSTD_compressStream2(sink->zstd, &packed, &in, directive);
    err = ZSTD_isError(pending)
              ? error_create("cannot be compressed: %s", ZSTD_getErrorName(pending))
              : destination_write(&sink->destination, packed.dst, packed.pos);
  } while (!err && (directive == ZSTD_e_end ? pending != 0 : in.pos < in.size));
  free(packed.dst);
  return err;
}

static void emit(struct output_sink *sink, struct bytes bytes) {
  sink->flushed += bytes.size;
  if (!sink->error && bytes.size)
    sink->error = sink->zstd ? compress(sink, bytes, ZSTD_e_continue)
                             : destination_write(&sink->destination, bytes.data, bytes.size);
}

bool output_flush(struct output *out) {
  if (out->sink->name) {
    emit(out->sink, output_contents(out));
    output_clear(out);
  }
  return !out->sink->error;
}

uint64_t output_offset(const struct output *out) {
  return out->sink->flushed + output_contents(out).size;
}

void output_make_room(struct output *out, size_t size) {
  output_flush(out);
  if (size <= (size_t)(out->end - out->next))
    return;
  struct output_sink *sink = out->sink;
  size_t used = output_contents(out).size;
  size_t capacity = (size_t)(out->end - sink->buffer);
  sink->buffer = vec_grow(sink->buffer, &capacity, add_saturating(used, size), 1);
  out->next = sink->buffer + used;
  out->end = sink->buffer + capacity;
}

void output_bytes(struct output *out, const void *data, size_t size) {
  if (size >= BUFFER_SIZE / 4 && out->sink->name) {
    output_flush(out);
    emit(out->sink, (struct bytes){data, size});
  } else if (size) {
    memcpy(output_extend(out, size), data, size);
  }
}

void output_printf(struct output *out, const char *format, ...) {
  for (;;) {
    size_t room = (size_t)(out->end - out->next);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf((char *)out->next, room, format, arguments);
    va_end(arguments);
    if (length < 0)
      memory_exhausted();
    if ((size_t)length < room) {
      out->next += length;
      return;
    }
    output_make_room(out, (size_t)length + 1);
  }
}

void output_align(struct output *out, size_t alignment) {
  size_t padding = (alignment - (output_offset(out) % alignment)) % alignment;
  memset(output_extend(out, padding), 0, padding);
}

/* Views print millions of numbers, and printf takes ten times as long. */
void output_decimal(struct output *out, uint64_t value) {
  size_t length = 1;
  for (uint64_t rest = value; rest >= 10; rest /= 10)
    length++;
  for (uint8_t *digits = output_extend(out, length); length; value /= 10)
    digits[--length] = (uint8_t)('0' + (value % 10));
}

struct error *output_commit(struct output *out) {
  struct output_sink *sink = out->sink;
  output_flush(out);
  struct error *err = sink->error;
  sink->error = NULL;
  if (!err && sink->zstd)
    err = compress(sink, (struct bytes){0}, ZSTD_e_end);
  if (!err)
    err = destination_publish(&sink->destination);
  if (err)
    err = error_wrap(err, "%s", sink->name);
  output_discard(out);
  return err;
}

void output_discard(struct output *out) {
  struct output_sink *sink = out->sink;
  if (!sink)
    return;
  destination_close(&sink->destination);
  ZSTD_freeCCtx(sink->zstd);
  error_destroy(sink->error);
  free(sink->name);
  free(sink->buffer);
  free(sink);
  *out = (struct output){0};
}

struct error *output_finish(struct output *out, struct error *err) {
  if (!err)
    return output_commit(out);
  output_discard(out);
  return err;
}
