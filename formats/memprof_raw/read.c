/* A raw file is one or more dumps, each with its own segments and stack ids:
 *
 *   header     u64 each: Magic, Version, TotalSize, SegmentOffset, MIBOffset, StackOffset
 *   segments   u64 count; each: Start, End, Offset, from version 3 BuildIdSize, 32 bytes of id
 *   blocks     see blocks.h
 *   stacks     see stacks.h
 *
 * Sizes and offsets count from the start of the dump. Sections may end in padding. */
#include "formats/memprof_raw/read.h"

#include "formats/memprof_raw/stacks.h"

#include <inttypes.h>

enum { HEADER_SIZE = 48, NEWEST_VERSION = 5, MAX_SEGMENTS = 1 << 16 };

/* Offsets in the stream. */
struct header {
  unsigned version;
  uint64_t segments, blocks, stacks, end;
};

typedef VEC(struct raw_segment) segment_list;

static struct error *read_header(struct stream *stream, struct header *header) {
  uint64_t start = stream_offset(stream);
  struct cursor c = cursor_over(stream_peek(stream, HEADER_SIZE));
  uint64_t magic = cursor_u64(&c);
  if (!c.failed && magic != RAW_MAGIC)
    return raw_damaged(error_create(
        "what follows the dump that ends at offset %#" PRIx64 " is not another dump", start));
  uint64_t version = cursor_u64(&c);
  uint64_t size = cursor_u64(&c);
  uint64_t segments = cursor_u64(&c);
  uint64_t blocks = cursor_u64(&c);
  uint64_t stacks = cursor_u64(&c);
  if (c.failed)
    return raw_cut_short(start + c.size);
  if (version < 1 || version > NEWEST_VERSION)
    return error_create("has raw version %" PRIu64 ", and profconv reads 1 to %d; use a newer "
                        "profconv or, if the file is damaged, record it again",
                        version, NEWEST_VERSION);
  if (segments < HEADER_SIZE || blocks < segments || stacks < blocks || size < stacks ||
      size > INT64_MAX - start)
    return raw_damaged(error_create("the dump at offset %#" PRIx64 " has %" PRIu64 " bytes, but "
                                    "sections at %" PRIu64 ", %" PRIu64 " and %" PRIu64,
                                    start, size, segments, blocks, stacks));
  uint64_t known_size = stream_known_size(stream);
  if (known_size && start + size > known_size)
    return raw_cut_short(known_size);
  *header = (struct header){(unsigned)version, start + segments, start + blocks, start + stacks,
                            start + size};
  return NULL;
}

static struct error *read_segments(struct stream *stream, const struct header *header,
                                   segment_list *segments) {
  bool has_ids = header->version >= RAW_FIRST_VERSION_WITH_IDS;
  size_t entry_size = ((has_ids ? 4 : 3) * sizeof(uint64_t)) + BUILD_ID_MAX_SIZE;
  struct raw_section section;
  uint64_t count =
      raw_section_open(&section, stream, "segment", header->segments, header->blocks, entry_size);
  if (count > MAX_SEGMENTS)
    raw_section_fail(
        &section, error_create("%" PRIu64 " segments, and the limit is %d", count, MAX_SEGMENTS));
  for (uint64_t i = 0; i < count; i++) {
    const uint8_t *entry = raw_section_take(&section, entry_size);
    if (!entry)
      break;
    struct cursor c = cursor_over((struct bytes){entry, entry_size});
    struct raw_segment segment = {0};
    segment.start = cursor_u64(&c);
    segment.end = cursor_u64(&c);
    segment.offset = cursor_u64(&c);
    uint64_t id_size = has_ids ? cursor_u64(&c) : 0;
    segment.build_id = build_id_from_bytes(entry + c.pos, id_size);
    if (id_size > BUILD_ID_MAX_SIZE)
      raw_section_fail(&section, error_create("a build id of %" PRIu64 " bytes", id_size));
    if (segment.end < segment.start)
      raw_section_fail(&section, error_create("a segment ends before it starts"));
    vec_push(segments, segment);
  }
  return raw_section_close(&section);
}

static struct error *read_contexts(struct stream *stream, const struct header *header,
                                   const struct raw_visitor *visitor, unsigned threads,
                                   struct raw_dump *dump, struct heap_contexts *contexts) {
  stack_id_list ids = {0};
  struct raw_section section;
  uint64_t count = raw_section_open(&section, stream, "MIB", header->blocks, header->stacks,
                                    raw_block_entry_size(header->version));
  if (stream_known_size(stream)) { /* Then the header's sizes have been held against it. */
    vec_reserve(&ids, count);
    heap_contexts_reserve(contexts, count, (header->end - header->stacks) / sizeof(uint64_t));
  }
  raw_read_blocks(&section, header->version, count, contexts, &ids);
  struct error *err = raw_section_close(&section);
  if (!err) {
    count = raw_section_open(&section, stream, "stack", header->stacks, header->end,
                             RAW_STACK_ENTRY_SIZE);
    raw_read_stacks(&section, count, &ids, visitor, threads, dump, contexts);
    err = raw_section_close(&section);
  }
  vec_deinit(&ids);
  return err;
}

static struct error *read_dump(struct stream *stream, const struct raw_visitor *visitor,
                               unsigned threads, struct heap_profile *profile) {
  struct header header = {0};
  segment_list segments = {0};
  struct error *err = read_header(stream, &header);
  if (!err)
    err = read_segments(stream, &header, &segments);
  struct raw_dump dump = {
      .version = header.version, .segments = segments.items, .segment_count = segments.count};
  if (!err)
    err = visitor->begin_dump(visitor->context, &dump);
  if (!err)
    err = read_contexts(stream, &header, visitor, threads, &dump, &profile->contexts);
  if (!err)
    err = visitor->end_dump(visitor->context, &dump);
  profile->recorded |= raw_schema(header.version);
  vec_deinit(&segments);
  return err;
}

struct error *raw_read(struct stream *stream, const struct raw_visitor *visitor, unsigned threads,
                       struct heap_profile *profile) {
  for (;;) {
    struct error *err = read_dump(stream, visitor, threads, profile);
    if (err || !stream_peek(stream, 1).size)
      return err;
    heap_contexts_tidy(&profile->contexts, profile->code, threads);
  }
}
