#include "formats/perf/header.h"

#include "formats/perf/features.h"
#include "formats/perf/records.h"

#include <inttypes.h>
#include <linux/perf_event.h>

enum { PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, SECTION_SIZE = 16 };

struct section {
  uint64_t offset, size;
};

struct file_header {
  uint64_t attr_entry_size;
  struct section attrs, data;
  uint8_t features[FEATURE_COUNT / 8];
};

/* A section that would end past the last offset fails the cursor. */
static struct section read_section(struct cursor *c) {
  struct section section = {.offset = cursor_u64(c)};
  section.size = cursor_u64(c);
  if (section.offset > INT64_MAX || section.size > INT64_MAX - section.offset)
    c->failed = true;
  return section;
}

static bool has_feature(const struct file_header *header, unsigned feature) {
  return header->features[feature / 8] >> (feature % 8) & 1;
}

/* The bytes last until the stream is used again. False if the input ends first. */
static bool peek_section(struct stream *stream, struct section section, struct bytes *bytes) {
  if (!stream_seek(stream, section.offset))
    return false;
  *bytes = stream_peek(stream, section.size);
  if (bytes->size < section.size)
    return false;
  bytes->size = section.size;
  return true;
}

static struct error *check_size(struct section section, const char *what) {
  if (section.size <= PERF_MAX_PART_SIZE)
    return NULL;
  return error_create("its %s would take %" PRIu64 " bytes, but the limit is %d; " PERF_REMEDY,
                      what, section.size, PERF_MAX_PART_SIZE);
}

static struct error *peek_needed(struct stream *stream, struct section section, const char *what,
                                 struct bytes *bytes) {
  struct error *err = check_size(section, what);
  if (!err && !peek_section(stream, section, bytes))
    err = error_create("the file ends before its %s at offset %#" PRIx64 "; " PERF_REMEDY, what,
                       section.offset);
  return err;
}

/* The span that holds the ids of all attrs, so that one read serves. False if they overlap. */
static bool find_id_span(struct cursor c, size_t attr_size, struct section *span) {
  uint64_t start = UINT64_MAX, end = 0, total = 0;
  while (cursor_left(&c) && total <= PERF_MAX_PART_SIZE) {
    cursor_take(&c, attr_size);
    struct section ids = read_section(&c);
    if (!ids.size)
      continue;
    start = MIN(start, ids.offset);
    end = MAX(end, add_saturating(ids.offset, ids.size));
    total = add_saturating(total, ids.size);
  }
  *span = total ? (struct section){start, end - start} : (struct section){0};
  return !c.failed && !cursor_left(&c) && total <= span->size;
}

static struct error *add_events(struct stream *stream, struct bytes entries, size_t attr_size,
                                struct perf_recording *recording) {
  struct cursor c = cursor_over(entries);
  struct section span;
  if (!find_id_span(c, attr_size, &span))
    return error_create("its list of events is damaged; " PERF_REMEDY);
  struct bytes all_ids = {0};
  struct error *err = span.size ? peek_needed(stream, span, "event ids", &all_ids) : NULL;
  while (!err && cursor_left(&c)) {
    struct bytes attr = {cursor_take(&c, attr_size), attr_size};
    struct section ids = read_section(&c);
    struct cursor in_span = cursor_over(all_ids);
    cursor_seek(&in_span, ids.offset - span.offset);
    const uint8_t *first = ids.size ? cursor_take(&in_span, ids.size) : NULL;
    perf_recording_add_event(recording, attr, (struct bytes){first, first ? ids.size : 0});
  }
  return err;
}

static struct error *read_events(struct stream *stream, const struct file_header *header,
                                 struct perf_recording *recording) {
  if (header->attr_entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || !header->attrs.size)
    return error_create("its header lists no events; " PERF_REMEDY);
  struct bytes entries = {0};
  struct error *err = peek_needed(stream, header->attrs, "list of events", &entries);
  if (err)
    return err;
  uint8_t *copy = memory_copy(entries.data, entries.size, 1);
  err = add_events(stream, (struct bytes){copy, entries.size},
                   header->attr_entry_size - SECTION_SIZE, recording);
  free(copy);
  return err;
}

/* False if the input ends first. */
static bool read_feature_table(struct stream *stream, const struct file_header *header,
                               struct section *sections) {
  struct section table = {header->data.offset + header->data.size, 0};
  for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
    table.size += has_feature(header, feature) ? SECTION_SIZE : 0;
  struct bytes bytes;
  if (!peek_section(stream, table, &bytes))
    return false;
  struct cursor c = cursor_over(bytes);
  for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
    sections[feature] = has_feature(header, feature) ? read_section(&c) : (struct section){0};
  return !c.failed;
}

static struct error *read_features(struct stream *stream, const struct file_header *header,
                                   struct perf_recording *recording, struct perf_layout *layout) {
  struct section sections[FEATURE_COUNT];
  if (!read_feature_table(stream, header, sections)) {
    recording->is_cut = true;
    return NULL;
  }
  struct error *err = NULL;
  for (unsigned feature = 0; feature < FEATURE_COUNT && !err; feature++) {
    bool holds_records = feature == FEATURE_SIMPLEPERF_FIRST_RECORDS;
    if (!sections[feature].size || !(holds_records || perf_feature_is_known(feature)))
      continue;
    struct bytes content;
    if ((err = check_size(sections[feature], "feature section")))
      break;
    if (!peek_section(stream, sections[feature], &content))
      recording->is_cut = true;
    else if (holds_records)
      layout->first_records =
          (struct bytes){arena_copy(&recording->arena, content.data, content.size), content.size};
    else
      err = perf_feature_read(recording, feature, content);
  }
  return err;
}

static struct error *read_file_mode(struct stream *stream, const struct file_header *header,
                                    struct perf_recording *recording, struct perf_layout *layout) {
  recording->callers_adjusted = has_feature(header, FEATURE_SIMPLEPERF_META);
  recording->is_simpleperf =
      recording->callers_adjusted || has_feature(header, FEATURE_SIMPLEPERF_FILES);
  layout->has_more_files = has_feature(header, FEATURE_FOLDER);
  struct error *err = stream_make_seekable(stream);
  if (err || (err = read_events(stream, header, recording)))
    return err;
  if (header->data.size) {
    layout->data_end = header->data.offset + header->data.size;
    err = read_features(stream, header, recording, layout);
  } else {
    /* The recorder was killed before it could finish the header. */
    recording->is_cut = true;
  }
  if (!err && !stream_seek(stream, header->data.offset))
    err = error_create("the file ends before its records at offset %#" PRIx64 "; " PERF_REMEDY,
                       header->data.offset);
  return err;
}

struct error *perf_header_read(struct stream *stream, struct perf_recording *recording,
                               struct perf_layout *layout) {
  *layout = (struct perf_layout){.data_end = UINT64_MAX};
  struct cursor c = cursor_over(stream_peek(stream, FILE_HEADER_SIZE));
  const uint8_t *magic = cursor_take(&c, sizeof(uint64_t));
  if (magic && memcmp(magic, "PERFILE2", sizeof(uint64_t)) != 0)
    return error_create("not a perf.data file; name one that `perf record` wrote");
  uint64_t size = cursor_u64(&c);
  if (size == PIPE_HEADER_SIZE) {
    recording->is_pipe = true;
    stream_skip(stream, size);
    return NULL;
  }
  if (!c.failed && size != FILE_HEADER_SIZE)
    return error_create("its header claims %" PRIu64 " bytes instead of %d or %d; " PERF_REMEDY,
                        size, FILE_HEADER_SIZE, PIPE_HEADER_SIZE);
  struct file_header header = {.attr_entry_size = cursor_u64(&c)};
  header.attrs = read_section(&c);
  header.data = read_section(&c);
  cursor_take(&c, SECTION_SIZE);
  const uint8_t *features = cursor_take(&c, sizeof header.features);
  if (!features)
    return error_create("its header is cut or damaged; " PERF_REMEDY);
  memcpy(header.features, features, sizeof header.features);
  return read_file_mode(stream, &header, recording, layout);
}
