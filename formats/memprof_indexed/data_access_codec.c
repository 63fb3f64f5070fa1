/* The layout, in u64 unless stated:
 *
 *   the number of names that records refer to, and of cold symbols
 *   the size of a blob, and the blob, padded to 8 bytes. It holds the names, then the cold symbols,
 *     in runs of: ULEB size, ULEB zlib size or 0 if stored, the strings separated by byte 1
 *   the number of cold literals, and their hashes
 *   the number of records; each: a name's index or a hash, u8 whether it is a hash, accesses,
 *     the number of places; each: the index of a file's name, u32 line */
#include "formats/memprof_indexed/data_access_codec.h"

#include <inttypes.h>
#include <libdeflate.h>

enum { SEPARATOR = 1, BLOB_ALIGNMENT = 8 };

/* The blob is stored plain, which a clang built without zlib reads too. */
static void write_names(const struct data_listing *listing, struct output *out) {
  VEC(struct bytes) names = {0};
  for (size_t i = 0; i < listing->names.count; i++)
    vec_push(&names, listing->names.items[i]);
  for (size_t i = 0; i < listing->cold_symbols.count; i++)
    vec_push(&names, listing->cold_symbols.items[i]);

  struct output blob;
  output_open_memory(&blob);
  if (names.count) {
    uint64_t size = names.count - 1;
    for (size_t i = 0; i < names.count; i++)
      size += names.items[i].size;
    output_uleb(&blob, size);
    output_uleb(&blob, 0);
  }
  for (size_t i = 0; i < names.count; i++) {
    if (i)
      output_u8(&blob, SEPARATOR);
    output_bytes(&blob, names.items[i].data, names.items[i].size);
  }

  output_u64(out, listing->names.count);
  output_u64(out, listing->cold_symbols.count);
  output_u64(out, output_offset(&blob));
  output_align(&blob, BLOB_ALIGNMENT);
  if (names.count)
    output_bytes(out, output_contents(&blob).data, output_contents(&blob).size);
  output_discard(&blob);
  vec_deinit(&names);
}

static void write_record(const struct data_item *item, struct output *out) {
  output_u64(out, item->id);
  output_u8(out, item->is_literal);
  output_u64(out, item->accesses);
  output_u64(out, item->place_count);
  for (size_t i = 0; i < item->place_count; i++) {
    output_u64(out, item->places[i].file);
    output_u32(out, item->places[i].line);
  }
}

void data_access_write(const struct data_access *data, struct output *out) {
  struct data_listing listing;
  data_listing_init(&listing, data);
  write_names(&listing, out);
  output_u64(out, listing.cold_literals.count);
  for (size_t i = 0; i < listing.cold_literals.count; i++)
    output_u64(out, listing.cold_literals.items[i]);
  output_u64(out, listing.sampled.count);
  for (size_t i = 0; i < listing.sampled.count; i++)
    write_record(&listing.sampled.items[i], out);
  data_listing_deinit(&listing);
}

/* A name is looked up once, however many records refer to it. */
struct name {
  struct bytes text;
  uint32_t as_symbol, as_file; /* NO_INDEX until used so. */
};

struct reader {
  struct data_access *data;
  VEC(struct name) names;
  uint64_t name_limit;
  VEC(uint8_t *) inflated; /* The buffers that names point into. */
  uint64_t inflated_size;
};

static struct error *inflate_run(struct reader *reader, uint64_t size, struct bytes *run) {
  if (size > DATA_ACCESS_MAX_NAMES_SIZE - reader->inflated_size)
    return error_create("its names take more than the limit of %d MiB",
                        DATA_ACCESS_MAX_NAMES_SIZE >> 20);
  reader->inflated_size += size;
  uint8_t *plain = malloc(size + 1);
  vec_push(&reader->inflated, plain);
  struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
  struct error *err = NULL;
  if (!plain || !decompressor)
    err = error_create("no memory for %" PRIu64 " bytes of names", size);
  else if (libdeflate_zlib_decompress(decompressor, run->data, run->size, plain, size, NULL))
    err = error_create("its names do not decompress");
  else
    *run = (struct bytes){plain, size};
  libdeflate_free_decompressor(decompressor);
  return err;
}

static struct error *split_run(struct reader *reader, struct bytes run) {
  for (size_t start = 0; start <= run.size;) {
    if (reader->names.count == reader->name_limit)
      return error_create("it has more names than it announces");
    const uint8_t *end = memchr(run.data + start, SEPARATOR, run.size - start);
    size_t size = (end ? (size_t)(end - run.data) : run.size) - start;
    vec_push(&reader->names, (struct name){{run.data + start, size}, NO_INDEX, NO_INDEX});
    start += size + 1;
  }
  return NULL;
}

static struct error *read_names(struct reader *reader, struct cursor blob) {
  while (cursor_left(&blob)) {
    uint64_t size = cursor_uleb(&blob);
    uint64_t zlib_size = cursor_uleb(&blob);
    struct bytes run = {.size = zlib_size ? zlib_size : size};
    run.data = cursor_take(&blob, run.size);
    if (!run.data)
      return error_create("its names are cut short");
    struct error *err = zlib_size ? inflate_run(reader, size, &run) : NULL;
    if (!err)
      err = split_run(reader, run);
    if (err)
      return err;
  }
  if (reader->names.count != reader->name_limit)
    return error_create("it has fewer names than it announces");
  return NULL;
}

/* These two give NO_INDEX for an index that names nothing. */
static uint32_t symbol_at(struct reader *reader, uint64_t index) {
  if (index >= reader->names.count || !reader->names.items[index].text.size)
    return NO_INDEX;
  struct name *name = &reader->names.items[index];
  if (name->as_symbol == NO_INDEX)
    name->as_symbol = data_access_symbol(reader->data, name->text);
  return name->as_symbol;
}

static uint32_t file_at(struct reader *reader, uint64_t index) {
  if (index >= reader->names.count)
    return NO_INDEX;
  struct name *name = &reader->names.items[index];
  if (name->as_file == NO_INDEX)
    name->as_file = data_access_file(reader->data, name->text);
  return name->as_file;
}

static bool read_record(struct reader *reader, struct cursor *c) {
  uint64_t id = cursor_u64(c);
  uint32_t item = cursor_u8(c) ? data_access_literal(reader->data, id) : symbol_at(reader, id);
  if (item == NO_INDEX)
    return false;
  data_access_count(reader->data, item, cursor_u64(c));
  for (uint64_t left = cursor_u64(c); left && !c->failed; left--) {
    uint32_t file = file_at(reader, cursor_u64(c));
    if (file == NO_INDEX)
      return false;
    data_access_place(reader->data, item, file, cursor_u32(c));
  }
  return true;
}

static struct error *read_part(struct reader *reader, struct cursor *c) {
  uint64_t name_count = cursor_u64(c);
  uint64_t cold_count = cursor_u64(c);
  uint64_t blob_size = cursor_u64(c);
  struct cursor blob = cursor_split(c, blob_size);
  cursor_take(c, -blob_size % BLOB_ALIGNMENT);
  /* The names of one list are distinct, so each costs a byte even when compressed. */
  if (c->failed || name_count > blob_size || cold_count > blob_size)
    return error_create("no room for its names");
  reader->name_limit = name_count + cold_count;
  struct error *err = read_names(reader, blob);
  if (err)
    return err;

  for (uint64_t i = name_count; i < reader->name_limit; i++) {
    uint32_t item = symbol_at(reader, i);
    if (item == NO_INDEX)
      return error_create("a cold symbol has no name");
    data_access_mark_cold(reader->data, item);
  }
  for (uint64_t left = cursor_u64(c); left && !c->failed; left--)
    data_access_mark_cold(reader->data, data_access_literal(reader->data, cursor_u64(c)));
  for (uint64_t left = cursor_u64(c); left && !c->failed; left--)
    if (!read_record(reader, c) && !c->failed)
      return error_create("a record before offset %#zx refers to no name", c->pos);
  return c->failed ? error_create("cut short at offset %#zx", c->pos) : NULL;
}

struct error *data_access_read(struct cursor *c, struct data_access **data) {
  struct reader reader = {.data = data_access_create()};
  struct error *err = read_part(&reader, c);
  data_access_absorb(data, reader.data, 1);
  for (size_t i = 0; i < reader.inflated.count; i++)
    free(reader.inflated.items[i]);
  vec_deinit(&reader.inflated);
  vec_deinit(&reader.names);
  return error_wrap(err, "data access part");
}
