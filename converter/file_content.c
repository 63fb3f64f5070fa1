#include "converter/file_content.h"

#include "formats/recognize.h"

#include <ar.h>
#include <elf.h>
#include <string.h>
#include <sys/stat.h>

enum { SAMPLE_SIZE = 512, RAW_MAGIC_FIRST_BYTE = 0x81 };

static bool starts_with(struct bytes start, const char *magic) {
  return start.size >= strlen(magic) && memcmp(start.data, magic, strlen(magic)) == 0;
}

/* A raw profile that was cut inside its magic has no zero byte either. */
static bool looks_like_text(struct bytes start) {
  return start.size && start.data[0] != RAW_MAGIC_FIRST_BYTE &&
         !memchr(start.data, 0, MIN(start.size, SAMPLE_SIZE));
}

static enum file_content content_of_stream(struct stream *stream) {
  struct bytes start = stream_peek(stream, SAMPLE_SIZE);
  if (starts_with(start, ELFMAG) || starts_with(start, ARMAG))
    return CONTENT_BINARY;
  enum file_content otherwise = looks_like_text(start) ? CONTENT_TEXT : CONTENT_UNKNOWN;
  const struct input_format *format;
  struct error *err = recognize_input(stream, &format);
  if (!err && format->kind == INPUT_MEMPROF_RAW)
    return CONTENT_RAW_HEAP_PROFILE;
  if (!err)
    return format->family == FAMILY_HEAP ? CONTENT_HEAP_PROFILE : CONTENT_RECORDING;
  error_destroy(err);
  return otherwise;
}

enum file_content file_content_of(const char *path) {
  struct stat status;
  if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return CONTENT_UNKNOWN;
  struct stream *stream;
  struct error *err = stream_open(path, &stream);
  if (err) {
    error_destroy(err);
    return CONTENT_UNKNOWN;
  }
  enum file_content content = content_of_stream(stream);
  stream_close(stream);
  return content;
}

bool file_identity_of(const char *path, struct file_identity *identity) {
  struct stat status;
  if (strcmp(path, "-") == 0 || stat(path, &status) != 0)
    return false;
  *identity = (struct file_identity){status.st_dev, status.st_ino};
  return true;
}
