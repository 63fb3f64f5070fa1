#include "symbolize/compression.h"

#include "formats/base/stream.h"
#include "symbolize/elf_headers.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older C libraries lack. */

#define ZDEBUG_PREFIX ".zdebug_"
#define ZDEBUG_MAGIC "ZLIB"

static struct error *damaged(void) {
  return error_create("the compressed data is damaged");
}

/* `size` is only a claim, so this may fail. */
static struct error *allocate(uint64_t size, size_t compressed_size, uint8_t **buffer) {
  if (size > STREAM_FREE_WINDOW && size / STREAM_MAX_RATIO > compressed_size)
    return error_create("%zu bytes claim to expand to %" PRIu64 ", past the limit of %d times",
                        compressed_size, size, STREAM_MAX_RATIO);
  *buffer = malloc(size + 1);
  return *buffer ? NULL : error_create("not enough memory for its %" PRIu64 " bytes", size);
}

static struct error *finish(const struct object_section *section, struct error *err,
                            uint8_t *buffer, size_t size, struct bytes *out) {
  if (err)
    free(buffer);
  *out = err ? (struct bytes){0} : (struct bytes){buffer, size};
  return error_wrap(err, "section %s", section->name);
}

static struct error *expand(uint32_t type, struct bytes from, uint8_t *to, size_t size) {
  if (type == COMPRESSED_WITH_ZSTD)
    return ZSTD_decompress(to, size, from.data, from.size) == size ? NULL : damaged();
  if (type != ELFCOMPRESS_ZLIB)
    return error_create("unknown kind of compression %" PRIu32, type);
  struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
  if (!decompressor)
    memory_exhausted();
  enum libdeflate_result result =
      libdeflate_zlib_decompress(decompressor, from.data, from.size, to, size, NULL);
  libdeflate_free_decompressor(decompressor);
  return result == LIBDEFLATE_SUCCESS ? NULL : damaged();
}

bool section_is_compressed(const struct object_section *section) {
  return (section->flags & SHF_COMPRESSED) ||
         strncmp(section->name, ZDEBUG_PREFIX, strlen(ZDEBUG_PREFIX)) == 0;
}

/* The magic, then the size as a big-endian number whatever the file's byte order. */
static Elf64_Chdr read_zdebug_header(struct cursor *c) {
  const uint8_t *magic = cursor_take(c, strlen(ZDEBUG_MAGIC));
  c->failed = !magic || memcmp(magic, ZDEBUG_MAGIC, strlen(ZDEBUG_MAGIC)) != 0;
  c->big_endian = true;
  return (Elf64_Chdr){.ch_type = ELFCOMPRESS_ZLIB, .ch_size = cursor_u64(c)};
}

struct error *section_decompress(const struct object *object, const struct object_section *section,
                                 struct bytes *out) {
  const struct elf_headers *elf = object_headers(object);
  struct cursor c = elf_cursor(elf, section->contents);
  Elf64_Chdr header =
      section->flags & SHF_COMPRESSED ? elf_read_compression(elf, &c) : read_zdebug_header(&c);
  struct bytes from = {c.data + c.pos, cursor_left(&c)};
  uint8_t *buffer = NULL;
  struct error *err = c.failed ? damaged() : allocate(header.ch_size, from.size, &buffer);
  if (!err)
    err = expand(header.ch_type, from, buffer, header.ch_size);
  return finish(section, err, buffer, header.ch_size, out);
}

/* An xz stream ends with an index of its blocks' sizes, and a footer that gives the index's. */
static bool read_xz_size(struct bytes stream, uint64_t *size) {
  if (stream.size < LZMA_STREAM_HEADER_SIZE)
    return false;
  size_t footer_pos = stream.size - LZMA_STREAM_HEADER_SIZE;
  lzma_stream_flags footer;
  if (lzma_stream_footer_decode(&footer, stream.data + footer_pos) != LZMA_OK ||
      footer.backward_size > footer_pos)
    return false;
  lzma_index *index;
  uint64_t memory_limit = STREAM_FREE_WINDOW;
  size_t pos = footer_pos - footer.backward_size;
  if (lzma_index_buffer_decode(&index, &memory_limit, NULL, stream.data, &pos, footer_pos) !=
      LZMA_OK)
    return false;
  *size = lzma_index_uncompressed_size(index);
  lzma_index_end(index, NULL);
  return true;
}

struct error *section_decompress_xz(const struct object_section *section, struct bytes *out) {
  struct bytes from = section->contents;
  uint64_t size = 0;
  uint8_t *buffer = NULL;
  struct error *err = read_xz_size(from, &size) ? allocate(size, from.size, &buffer) : damaged();
  uint64_t memory_limit = STREAM_FREE_WINDOW;
  size_t read = 0;
  size_t written = 0;
  if (!err && lzma_stream_buffer_decode(&memory_limit, 0, NULL, from.data, &read, from.size, buffer,
                                        &written, size) != LZMA_OK)
    err = damaged();
  return finish(section, err, buffer, written, out);
}
