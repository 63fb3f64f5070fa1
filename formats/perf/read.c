/* A record is u32 type, u16 misc, u16 size, and a body. Records come from three places: the input,
 * the one zstd stream that is spread over its COMPRESSED records, and simpleperf's SPLIT records,
 * whose bodies join into one record. */
#include "formats/perf/read.h"

#include "formats/base/mapped_file.h"
#include "formats/perf/features.h"
#include "formats/perf/header.h"
#include "formats/perf/time_queue.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <unistd.h>
#include <zstd.h>

/* The types that the recorders add to the kernel's. */
enum {
  TYPE_ATTR = 64,
  TYPE_TRACING_DATA = 66,
  TYPE_BUILD_ID = 67,
  TYPE_FINISHED_ROUND = 68,
  TYPE_AUXTRACE = 71,
  TYPE_EVENT_UPDATE = 78,
  TYPE_FEATURE = 80,
  TYPE_COMPRESSED = 81,
  TYPE_COMPRESSED2 = 83,
  TYPE_FIRST_OF_SIMPLEPERF = 32768, /* From here on, misc is the high half of the size. */
  TYPE_KALLSYMS = 32769,
  TYPE_SPLIT = 32772,
  TYPE_SPLIT_END = 32773,
  TYPE_EVENT_IDS = 32774,
};

struct reader {
  struct perf_recording *recording;
  perf_visitor *visit;
  void *context;
  struct time_queue queue;
  uint64_t time; /* Of the last record that had one. */
  bool has_rounds;
  ZSTD_DCtx *zstd;
  VEC(uint8_t) inflated; /* What zstd has given that is not yet a whole record. */
  uint64_t compressed_size, inflated_size;
  VEC(uint8_t) joined;
};

static struct error *too_short(const struct perf_raw_record *raw) {
  return error_create("a record of type %" PRIu32
                      " is too short for its fields, at %zu bytes; " PERF_REMEDY,
                      raw->type, raw->body.size + PERF_HEADER_SIZE);
}

static struct error *deliver(void *context, const struct perf_raw_record *raw) {
  struct reader *reader = context;
  struct perf_record record;
  if (!perf_record_decode(reader->recording, raw, &record))
    return too_short(raw);
  return reader->visit(reader->context, &record);
}

static void enqueue(struct reader *reader, struct perf_raw_record raw) {
  struct perf_recording *recording = reader->recording;
  perf_record_identify(recording, &raw, &reader->time);
  if (raw.type == PERF_RECORD_SAMPLE) {
    if (raw.event == NO_INDEX) {
      recording->stray_samples++;
      return;
    }
    recording->events.items[raw.event].sample_count++;
  }
  time_queue_add(&reader->queue, &raw, reader->time);
}

static struct bytes take_bytes(struct cursor *c, uint64_t size) {
  struct cursor part = cursor_split(c, size);
  return (struct bytes){part.data, part.size};
}

static void read_attr(struct perf_recording *recording, struct cursor *c) {
  struct cursor start = *c;
  cursor_u32(&start); /* type */
  uint32_t size = cursor_u32(&start);
  struct bytes attr = take_bytes(c, MAX(size, (uint32_t)PERF_ATTR_SIZE_VER0));
  if (!c->failed)
    perf_recording_add_event(recording, attr, take_bytes(c, cursor_left(c)));
}

static void read_event_update(struct perf_recording *recording, struct cursor *c) {
  enum { UPDATE_NAME = 2 };
  uint64_t kind = cursor_u64(c);
  uint32_t event = perf_recording_event_of_id(recording, cursor_u64(c));
  if (kind == UPDATE_NAME && event != NO_INDEX && cursor_left(c))
    recording->events.items[event].name = perf_text_read(recording, c);
}

static void read_event_ids(struct perf_recording *recording, struct cursor *c) {
  for (uint64_t left = cursor_u64(c); left && !c->failed; left--) {
    uint64_t event = cursor_u64(c);
    uint64_t id = cursor_u64(c);
    if (event < recording->events.count)
      perf_recording_add_id(recording, id, (uint32_t)event);
  }
}

/* Handles a record that tells of the recording itself. Skips types that we do not know. */
static struct error *read_facts(struct perf_recording *recording,
                                const struct perf_raw_record *raw) {
  struct cursor c = cursor_over(raw->body);
  switch (raw->type) {
  case PERF_RECORD_LOST:
    cursor_u64(&c); /* id */
    recording->lost_in_overflows = add_saturating(recording->lost_in_overflows, cursor_u64(&c));
    break;
  case PERF_RECORD_LOST_SAMPLES:
    recording->lost_as_samples = add_saturating(recording->lost_as_samples, cursor_u64(&c));
    break;
  case TYPE_ATTR:
    read_attr(recording, &c);
    break;
  case TYPE_BUILD_ID:
    perf_build_id_read(recording, raw->misc, &c);
    break;
  case TYPE_EVENT_UPDATE:
    read_event_update(recording, &c);
    break;
  case TYPE_EVENT_IDS:
    read_event_ids(recording, &c);
    break;
  case TYPE_KALLSYMS: {
    struct bytes text = take_bytes(&c, cursor_u32(&c));
    if (text.size)
      recording->kallsyms =
          (struct bytes){arena_copy(&recording->arena, text.data, text.size), text.size};
    break;
  }
  case TYPE_FEATURE: {
    uint64_t feature = cursor_u64(&c);
    if (!c.failed)
      return perf_feature_read(recording, feature, take_bytes(&c, cursor_left(&c)));
    break;
  }
  default:
    break;
  }
  return c.failed ? too_short(raw) : NULL;
}

static struct error *handle_whole(struct reader *reader, const struct perf_raw_record *raw) {
  if (perf_record_is_decoded(raw->type)) {
    enqueue(reader, *raw);
    return NULL;
  }
  if (raw->type == TYPE_FINISHED_ROUND && reader->has_rounds)
    return time_queue_end_round(&reader->queue, false, deliver, reader);
  return read_facts(reader->recording, raw);
}

/* Reads the header at the start of `bytes`, and gives the size of the record that it claims. */
static size_t read_record_header(const uint8_t *bytes, struct perf_raw_record *raw) {
  *raw = (struct perf_raw_record){.type = load_le32(bytes), .misc = load_le16(bytes + 4)};
  size_t size = load_le16(bytes + 6);
  if (raw->type >= TYPE_FIRST_OF_SIMPLEPERF)
    size |= (size_t)raw->misc << 16;
  raw->body = (struct bytes){bytes + PERF_HEADER_SIZE, size - PERF_HEADER_SIZE};
  return size;
}

static struct error *check_record_size(size_t size) {
  if (size >= PERF_HEADER_SIZE && size <= PERF_MAX_PART_SIZE)
    return NULL;
  return error_create("a record claims %zu bytes, but must have %d to %d; " PERF_REMEDY, size,
                      PERF_HEADER_SIZE, PERF_MAX_PART_SIZE);
}

static struct error *handle_uncompressed(struct reader *reader, const struct perf_raw_record *raw) {
  if (raw->type == TYPE_SPLIT) {
    memcpy(vec_extend(&reader->joined, raw->body.size), raw->body.data, raw->body.size);
    return reader->joined.count ? check_record_size(reader->joined.count) : NULL;
  }
  if (raw->type != TYPE_SPLIT_END)
    return handle_whole(reader, raw);
  size_t size = reader->joined.count;
  struct error *err = check_record_size(size);
  if (err)
    return err;
  struct perf_raw_record whole;
  read_record_header(reader->joined.items, &whole);
  whole.body.size = size - PERF_HEADER_SIZE;
  reader->joined.count = 0;
  return handle_whole(reader, &whole);
}

/* Handles the whole records at the start of `bytes`, and leaves the rest there. */
static struct error *handle_records_in(struct reader *reader, struct bytes *bytes) {
  while (bytes->size >= PERF_HEADER_SIZE) {
    struct perf_raw_record raw;
    size_t size = read_record_header(bytes->data, &raw);
    struct error *err = check_record_size(size);
    if (err || size > bytes->size || (err = handle_uncompressed(reader, &raw)))
      return err;
    *bytes = (struct bytes){bytes->data + size, bytes->size - size};
  }
  return NULL;
}

static struct error *inflate_step(struct reader *reader, ZSTD_inBuffer *in, bool *filled) {
  enum { STEP = 256 << 10 };
  vec_reserve(&reader->inflated, (size_t)STEP);
  ZSTD_outBuffer out = {reader->inflated.items + reader->inflated.count, STEP, 0};
  size_t status = ZSTD_decompressStream(reader->zstd, &out, in);
  if (ZSTD_isError(status))
    return error_create("its compressed records are damaged (%s); " PERF_REMEDY,
                        ZSTD_getErrorName(status));
  *filled = out.pos == out.size;
  reader->inflated_size += out.pos;
  size_t held = time_queue_size(&reader->queue) + reader->inflated.count + reader->joined.count;
  if (reader->inflated_size / STREAM_MAX_RATIO > reader->compressed_size &&
      (reader->inflated_size > STREAM_FREE_SIZE || held > STREAM_FREE_WINDOW))
    return error_create("its compressed records grow more than %d times, which is the limit; "
                        "record without -z",
                        STREAM_MAX_RATIO);
  struct bytes rest = {reader->inflated.items, reader->inflated.count + out.pos};
  struct error *err = handle_records_in(reader, &rest);
  if (rest.data != reader->inflated.items)
    memmove(reader->inflated.items, rest.data, rest.size);
  reader->inflated.count = rest.size;
  return err;
}

static struct error *handle_compressed(struct reader *reader, const struct perf_raw_record *raw) {
  struct cursor c = cursor_over(raw->body);
  struct bytes piece = take_bytes(&c, raw->type == TYPE_COMPRESSED2 ? cursor_u64(&c) : c.size);
  if (c.failed)
    return too_short(raw);
  if (!reader->zstd && !(reader->zstd = ZSTD_createDCtx()))
    memory_exhausted();
  reader->recording->is_compressed = true;
  reader->compressed_size += piece.size;
  ZSTD_inBuffer in = {piece.data, piece.size, 0};
  struct error *err = NULL;
  for (bool filled = false; !err && (filled || in.pos < in.size);)
    err = inflate_step(reader, &in, &filled);
  return err;
}

/* How many bytes follow a record without being counted in its size. */
static uint64_t size_of_payload(const struct perf_raw_record *raw) {
  struct cursor c = cursor_over(raw->body);
  if (raw->type == TYPE_AUXTRACE)
    return cursor_u64(&c);
  return raw->type == TYPE_TRACING_DATA ? cursor_u32(&c) : 0;
}

/* Handles the record at the stream's offset and moves past it. Clears `*whole` if it is cut. */
static struct error *read_record(struct reader *reader, struct stream *stream, uint64_t room,
                                 struct bytes bytes, bool *whole) {
  struct perf_raw_record raw;
  size_t size = bytes.size >= PERF_HEADER_SIZE ? read_record_header(bytes.data, &raw) : 0;
  /* A file system may fill the end of an unfinished file with zeros. */
  *whole = bytes.size >= PERF_HEADER_SIZE && (size || !reader->recording->is_cut);
  struct error *err = *whole ? check_record_size(size) : NULL;
  if (err || !*whole)
    return err;
  if (size > bytes.size)
    bytes = stream_peek(stream, size);
  *whole = size <= MIN(bytes.size, room);
  if (!*whole)
    return NULL;
  raw.body.data = bytes.data + PERF_HEADER_SIZE;
  uint64_t payload = size_of_payload(&raw);
  bool is_compressed = raw.type == TYPE_COMPRESSED || raw.type == TYPE_COMPRESSED2;
  err = is_compressed ? handle_compressed(reader, &raw) : handle_uncompressed(reader, &raw);
  *whole = payload <= room - size && stream_skip(stream, size + payload);
  return err;
}

static struct error *read_records(struct reader *reader, struct stream *stream, uint64_t end) {
  bool whole = true;
  for (uint64_t offset; whole && (offset = stream_offset(stream)) < end;) {
    struct bytes bytes = stream_peek(stream, PERF_HEADER_SIZE);
    if (!bytes.size && end == UINT64_MAX)
      break;
    struct error *err = read_record(reader, stream, end - offset, bytes, &whole);
    if (err)
      return error_wrap(err, "near offset %#" PRIx64, offset);
  }
  reader->recording->is_cut |= !whole || reader->inflated.count || reader->joined.count;
  /* Each file has a zstd stream of its own. */
  ZSTD_freeDCtx(reader->zstd);
  reader->zstd = NULL;
  reader->inflated.count = reader->joined.count = 0;
  return stream_take_error(stream);
}

static struct error *read_more_file(struct reader *reader, const char *path) {
  int fd;
  uint64_t size;
  struct error *err = regular_file_open(path, &fd, &size);
  if (err)
    return err;
  close(fd);
  struct stream *stream;
  if (!(err = stream_open(path, &stream))) {
    err = read_records(reader, stream, UINT64_MAX);
    stream_close(stream);
  }
  return error_wrap(err, "%s", path);
}

static struct error *read_more_files(struct reader *reader, const char *path) {
  struct perf_recording *recording = reader->recording;
  for (size_t i = 0;; i++) {
    const char *name = arena_printf(&recording->arena, "%s.%zu", path, i);
    if (access(name, F_OK) != 0)
      return i ? NULL
               : error_create("`perf record --threads` put its samples in %s, which is missing; "
                              "name the whole folder",
                              name);
    vec_push(&recording->more_files, name);
    struct error *err = read_more_file(reader, name);
    if (err)
      return err;
  }
}

struct error *perf_read(struct stream *stream, const char *path, struct perf_recording *recording,
                        perf_visitor *visit, void *context) {
  struct perf_layout layout;
  struct error *err = perf_header_read(stream, recording, &layout);
  if (err)
    return err;
  struct reader reader = {.recording = recording,
                          .visit = visit,
                          .context = context,
                          .has_rounds = !layout.has_more_files};
  err = handle_records_in(&reader, &layout.first_records);
  if (!err)
    err = read_records(&reader, stream, layout.data_end);
  if (!err && layout.has_more_files)
    err = read_more_files(&reader, path);
  if (!err)
    err = time_queue_end_round(&reader.queue, true, deliver, &reader);
  ZSTD_freeDCtx(reader.zstd);
  vec_deinit(&reader.inflated);
  vec_deinit(&reader.joined);
  time_queue_deinit(&reader.queue);
  return err;
}
