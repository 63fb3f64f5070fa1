#include "formats/base/stream.h"

#include "formats/base/cursor.h"
#include "formats/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* Small enough that bytes are still in the processor's cache when they are parsed. */
enum { CHUNK_SIZE = 128 << 10, FIRST_CHUNK_SIZE = 16 << 10 };

/* Lets files made by `zstd --long=31` in. */
enum { ZSTD_WINDOW_LOG = 31 };

/* Bytes that were fetched and not yet consumed lie from `next` to `end`. */
struct window {
  uint8_t *buffer;
  size_t capacity;
  const uint8_t *next, *end;
};

struct stream {
  int fd;              /* -1 for borrowed bytes. */
  struct bytes memory; /* The borrowed bytes. */
  bool is_regular;
  uint64_t file_size;   /* Of a regular file, when it was opened. */
  uint64_t file_offset; /* Where the next read of the file starts. */
  struct window plain;
  uint64_t end_offset; /* The stream's offset of plain.end. */
  bool at_end;
  struct error *error;

  ZSTD_DCtx *zstd; /* Null unless the input is compressed. */
  struct window packed;
  bool inside_frame;
};

static size_t window_size(const struct window *window) {
  return (size_t)(window->end - window->next);
}

static size_t fail(struct stream *stream, struct error *err) {
  if (stream->error)
    error_destroy(err);
  else
    stream->error = err;
  stream->at_end = true;
  return 0;
}

/* Returns 0 at the end, and after a failure. */
static size_t read_file(struct stream *stream, uint8_t *into, size_t room) {
  ssize_t count;
  if (stream->fd < 0) {
    count = (ssize_t)MIN(room, stream->memory.size - stream->file_offset);
    memcpy(into, stream->memory.data + stream->file_offset, (size_t)count);
  } else if (stream->is_regular) {
    count = TEMP_FAILURE_RETRY(pread(stream->fd, into, room, (off_t)stream->file_offset));
  } else {
    count = TEMP_FAILURE_RETRY(read(stream->fd, into, room));
  }
  if (count < 0)
    return fail(stream, error_from_errno("cannot be read"));
  struct stat status;
  if (!count && stream->file_offset < stream->file_size && stream->fd >= 0 &&
      fstat(stream->fd, &status) == 0 && (uint64_t)status.st_size < stream->file_size)
    return fail(stream, error_create("shrank while it was being read; run again once nothing "
                                     "writes to it"));
  stream->file_offset += (uint64_t)count;
  return (size_t)count;
}

static size_t read_compressed(struct stream *stream, uint8_t *into, size_t room) {
  if ((stream->end_offset > STREAM_FREE_SIZE &&
       stream->end_offset / STREAM_MAX_RATIO > stream->file_offset) ||
      window_size(&stream->plain) >
          MAX((uint64_t)STREAM_FREE_WINDOW, stream->file_offset * STREAM_MAX_RATIO))
    return fail(stream, error_create("expands to over %d times its size, which is the limit; if it "
                                     "is a real profile, decompress it first",
                                     STREAM_MAX_RATIO));
  struct window *packed = &stream->packed;
  ZSTD_outBuffer out = {.dst = into, .size = MIN(room, (size_t)CHUNK_SIZE)};
  for (;;) {
    if (stream->inside_frame || window_size(packed)) {
      ZSTD_inBuffer in = {.src = packed->next, .size = window_size(packed)};
      size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
      if (ZSTD_isError(result))
        return fail(stream, error_create("cannot be decompressed: %s; copy or compress it again",
                                         ZSTD_getErrorName(result)));
      packed->next += in.pos;
      stream->inside_frame = result != 0;
    }
    if (out.pos)
      return out.pos;
    if (window_size(packed))
      continue;
    packed->next = packed->buffer;
    packed->end = packed->buffer + read_file(stream, packed->buffer, packed->capacity);
    if (!window_size(packed) && stream->inside_frame)
      return fail(stream, error_create("its zstd data is cut short; copy or compress it again"));
    if (!window_size(packed))
      return 0;
  }
}

/* Moves what is unread to the front of a buffer that has room after it. */
static bool make_room(struct stream *stream, size_t wanted) {
  struct window *plain = &stream->plain;
  size_t size = window_size(plain);
  if (plain->next != plain->buffer)
    memmove(plain->buffer, plain->next, size);
  size_t capacity = plain->capacity;
  if (size > capacity / 2 && (size == capacity || wanted <= capacity))
    capacity *= 2;
  else if (stream->end_offset >= FIRST_CHUNK_SIZE)
    capacity = MAX(capacity, (size_t)CHUNK_SIZE);
  bool fits = true;
  if (capacity > plain->capacity) {
    uint8_t *buffer = realloc(plain->buffer, capacity);
    fits = buffer != NULL;
    if (fits)
      *plain = (struct window){.buffer = buffer, .capacity = capacity};
  }
  plain->next = plain->buffer;
  plain->end = plain->buffer + size;
  return fits;
}

struct bytes stream_peek(struct stream *stream, size_t wanted) {
  struct window *plain = &stream->plain;
  while (window_size(plain) < wanted && !stream->at_end) {
    if (!make_room(stream, wanted)) {
      fail(stream, error_from_errno("does not fit in memory"));
      break;
    }
    size_t size = window_size(plain);
    size_t count = (stream->zstd ? read_compressed : read_file)(stream, plain->buffer + size,
                                                                plain->capacity - size);
    plain->end += count;
    stream->end_offset += count;
    stream->at_end = count == 0;
  }
  return (struct bytes){plain->next, window_size(plain)};
}

static struct window window_create(void) {
  uint8_t *buffer = memory_array(FIRST_CHUNK_SIZE, 1);
  return (struct window){buffer, FIRST_CHUNK_SIZE, buffer, buffer};
}

static void detect_compression(struct stream *stream) {
  stream->plain = window_create();
  struct cursor head = cursor_over(stream_peek(stream, sizeof(uint32_t)));
  uint32_t magic = cursor_u32(&head);
  if (magic != ZSTD_MAGICNUMBER &&
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) != ZSTD_MAGIC_SKIPPABLE_START)
    return;
  stream->zstd = ZSTD_createDCtx();
  if (!stream->zstd)
    memory_exhausted();
  ZSTD_DCtx_setParameter(stream->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG);
  stream->packed = stream->plain;
  stream->plain = window_create();
  stream->end_offset = 0;
}

struct error *stream_open(const char *path, struct stream **out) {
  bool is_stdin = strcmp(path, "-") == 0;
  int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (fd < 0)
    return error_from_errno("cannot be opened");
  struct stream *stream = memory_zeroed(1, sizeof *stream);
  stream->fd = fd;
  struct stat status;
  /* A file that the shell has read a part of counts as a pipe. */
  stream->is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                       (!is_stdin || lseek(fd, 0, SEEK_CUR) == 0);
  stream->file_size = stream->is_regular ? (uint64_t)status.st_size : 0;
  detect_compression(stream);
  *out = stream;
  return NULL;
}

struct stream *stream_from_bytes(struct bytes contents) {
  struct stream *stream = memory_array(1, sizeof *stream);
  *stream = (struct stream){.fd = -1,
                            .memory = contents,
                            .is_regular = true,
                            .file_size = contents.size,
                            .at_end = contents.size == 0};
  detect_compression(stream);
  return stream;
}

void stream_close(struct stream *stream) {
  if (!stream)
    return;
  if (stream->fd >= 0)
    close(stream->fd);
  ZSTD_freeDCtx(stream->zstd);
  free(stream->plain.buffer);
  free(stream->packed.buffer);
  error_destroy(stream->error);
  free(stream);
}

uint64_t stream_offset(const struct stream *stream) {
  return stream->end_offset - window_size(&stream->plain);
}

uint64_t stream_known_size(const struct stream *stream) {
  return stream->zstd ? 0 : stream->file_size;
}

/* Forgets the window, and goes on reading a regular file at `offset`. */
static void restart_at(struct stream *stream, uint64_t offset) {
  stream->plain.next = stream->plain.end;
  stream->file_offset = stream->end_offset = offset;
  stream->at_end = stream->error != NULL;
  if (stream->zstd) {
    ZSTD_DCtx_reset(stream->zstd, ZSTD_reset_session_only);
    stream->packed.next = stream->packed.end;
    stream->inside_frame = false;
  }
}

bool stream_skip(struct stream *stream, uint64_t count) {
  uint64_t size = stream_known_size(stream);
  uint64_t target = add_saturating(stream_offset(stream), count);
  if (target > stream->end_offset && stream->end_offset < size) {
    restart_at(stream, MIN(target, size));
    count = target - stream->end_offset;
  }
  while (count > window_size(&stream->plain)) {
    count -= window_size(&stream->plain);
    stream->plain.next = stream->plain.end;
    if (!stream_peek(stream, 1).size)
      return false;
  }
  stream->plain.next += count;
  return true;
}

bool stream_seek(struct stream *stream, uint64_t offset) {
  if (offset < stream_offset(stream)) {
    if (!stream->is_regular)
      return fail(stream, error_create("cannot be read from a pipe; save it to a file"));
    restart_at(stream, stream->zstd ? 0 : offset);
  }
  return stream_skip(stream, offset - stream_offset(stream));
}

struct error *stream_make_seekable(struct stream *stream) {
  if (stream->is_regular)
    return NULL;
  FILE *copy = tmpfile();
  struct bytes bytes = stream_peek(stream, 1);
  while (copy && bytes.size && fwrite(bytes.data, 1, bytes.size, copy) == bytes.size) {
    stream_skip(stream, bytes.size);
    bytes = stream_peek(stream, 1);
  }
  struct error *err = NULL;
  if (!copy || bytes.size || fflush(copy) != 0 || dup3(fileno(copy), stream->fd, O_CLOEXEC) < 0)
    err = error_from_errno("cannot be copied to a temporary file");
  if (copy)
    (void)fclose(copy);
  if (err)
    return err;
  ZSTD_freeDCtx(stream->zstd);
  stream->zstd = NULL;
  stream->is_regular = true;
  stream->file_size = stream->end_offset;
  restart_at(stream, 0);
  return stream_take_error(stream);
}

struct error *stream_take_error(struct stream *stream) {
  struct error *err = stream->error;
  stream->error = NULL;
  return err;
}

struct error *stream_explain(struct stream *stream, struct error *err) {
  if (!stream->error)
    return err;
  error_destroy(err);
  return stream_take_error(stream);
}
