/* A file is, in this order:
 *
 *   header            Magic, Version and flags, unused, HashType, then an offset for each part
 *   summary           followed by a second one in a context-sensitive profile
 *   counter table     a hash table
 *   MemProf section   from version 8
 *   binary ids        from version 9
 *   vtable names      from version 12
 *   temporal traces   from version 10, if flagged
 *
 * Readers find the parts through the header, and the summary right after it. */
#include "formats/memprof_indexed/container.h"

#include <inttypes.h>

#define FLAG_MEMPROF (UINT64_C(1) << 62)
#define FLAG_TEMPORAL_TRACES (UINT64_C(1) << 63)

enum {
  WORD = sizeof(uint64_t),
  VERSION_WITH_BINARY_IDS = 9,
  VERSION_WITH_TRACES = 10,
  VERSION_WITH_VTABLES = 12,
  SUMMARY_FIELD_COUNT = 6,
  /* A summary without cutoffs, then the directory of a table without items. */
  EMPTY_SUMMARY_SIZE = (2 + SUMMARY_FIELD_COUNT) * WORD,
  EMPTY_COUNTERS_SIZE = EMPTY_SUMMARY_SIZE + (3 * WORD),
};

static uint64_t header_size(unsigned version) {
  return WORD * (uint64_t)(6 + (version >= VERSION_WITH_BINARY_IDS) +
                           (version >= VERSION_WITH_TRACES) + (version >= VERSION_WITH_VTABLES));
}

static uint64_t round_to_word(uint64_t size) {
  return (size + WORD - 1) / WORD * WORD;
}

/* The carried profile, or else the parts of a file that has none. */
static struct pgo_profile parts_of(const struct container *container) {
  static const uint8_t no_counters[EMPTY_COUNTERS_SIZE] = {[0] = SUMMARY_FIELD_COUNT,
                                                           [EMPTY_SUMMARY_SIZE] = 1 /* bucket */};
  static const uint8_t no_items[WORD] = {0};
  if (container->pgo)
    return *container->pgo;
  return (struct pgo_profile){
      .counters = {no_counters, sizeof no_counters},
      .hash_offset = header_size(container->version) + EMPTY_SUMMARY_SIZE,
      .binary_ids = {no_items, container->version >= VERSION_WITH_BINARY_IDS ? WORD : 0},
      .vtable_names = {no_items, container->version >= VERSION_WITH_VTABLES ? WORD : 0}};
}

uint64_t container_head_size(const struct container *container) {
  return round_to_word(header_size(container->version) + parts_of(container).counters.size);
}

void container_write_head(const struct container *container, uint64_t section_size,
                          struct output *out) {
  struct pgo_profile parts = parts_of(container);
  uint64_t section = container_head_size(container);
  uint64_t binary_ids = round_to_word(section + section_size);
  uint64_t vtable_names = binary_ids + parts.binary_ids.size;
  uint64_t traces = vtable_names + parts.vtable_names.size;

  output_u64(out, CONTAINER_MAGIC);
  output_u64(out, container->version | parts.flags | FLAG_MEMPROF);
  output_u64(out, 0);
  output_u64(out, 0); /* MD5. */
  output_u64(out, parts.hash_offset);
  output_u64(out, section);
  if (container->version >= VERSION_WITH_BINARY_IDS)
    output_u64(out, binary_ids);
  if (container->version >= VERSION_WITH_TRACES)
    output_u64(out, parts.temporal_traces.size ? traces : 0);
  if (container->version >= VERSION_WITH_VTABLES)
    output_u64(out, vtable_names);
  output_bytes(out, parts.counters.data, parts.counters.size);
  output_align(out, WORD);
}

void container_write_tail(const struct container *container, struct output *out) {
  struct pgo_profile parts = parts_of(container);
  const struct bytes tail[] = {parts.binary_ids, parts.vtable_names, parts.temporal_traces};
  output_align(out, WORD);
  for (size_t i = 0; i < COUNT_OF(tail); i++)
    if (tail[i].size)
      output_bytes(out, tail[i].data, tail[i].size);
}

/* Each of these moves past one part of the file. */

static void skip_words(struct cursor *c, uint64_t count) {
  if (cursor_has_room(c, count, WORD))
    cursor_take(c, count * WORD);
}

static void skip_directory(struct cursor *c) {
  uint64_t bucket_count = cursor_u64(c);
  cursor_u64(c);
  skip_words(c, bucket_count);
}

static void skip_padded_bytes(struct cursor *c) {
  uint64_t size = cursor_u64(c);
  cursor_take(c, size);
  cursor_take(c, -size % WORD);
}

static void skip_traces(struct cursor *c) {
  uint64_t trace_count = cursor_u64(c);
  cursor_u64(c); /* How many traces they were sampled from. */
  for (uint64_t i = 0; i < trace_count && !c->failed; i++) {
    cursor_u64(c); /* Weight. */
    skip_words(c, cursor_u64(c));
  }
}

static struct error *read_part(struct bytes file, uint64_t offset, uint64_t header_end,
                               const char *name, void (*skip)(struct cursor *),
                               struct bytes *part) {
  struct cursor c = cursor_over(file);
  cursor_seek(&c, offset);
  skip(&c);
  if (c.failed || offset < header_end)
    return error_create("cut or damaged: no room for the %s at offset %#" PRIx64
                        " in a file of %zu bytes; copy or create the profile again",
                        name, offset, file.size);
  *part = (struct bytes){file.data + offset, c.pos - offset};
  return NULL;
}

static struct error *check_version(unsigned version) {
  if (version < CONTAINER_OLDEST)
    return error_create("an indexed profile of version %u is too old to hold MemProf data; update "
                        "it with 'llvm-profdata merge OLD -o NEW' of LLVM 15 or later",
                        version);
  if (version > CONTAINER_NEWEST)
    return error_create("an indexed profile of version %u, but only %d to %d are known; update "
                        "profconv, or use an older llvm-profdata",
                        version, CONTAINER_OLDEST, CONTAINER_NEWEST);
  return NULL;
}

/* From version 9 on, a file ends with one of these parts. */
static struct error *refuse_what_follows(struct bytes file, const struct pgo_profile *parts) {
  const struct bytes tail[] = {parts->binary_ids, parts->vtable_names, parts->temporal_traces};
  size_t end = 0;
  for (size_t i = 0; i < COUNT_OF(tail); i++)
    if (tail[i].size)
      end = MAX(end, (size_t)(tail[i].data - file.data) + tail[i].size);
  if (!end || end == file.size)
    return NULL;
  return error_create("%zu bytes follow the indexed profile that ends at offset %#zx; indexed "
                      "profiles cannot be joined with cat, so name each file, or their folder",
                      file.size - end, end);
}

struct error *container_read(struct bytes file, struct container_contents *contents) {
  struct cursor c = cursor_over(file);
  if (cursor_u64(&c) != CONTAINER_MAGIC)
    return error_create("not an indexed profile");
  unsigned version = cursor_u32(&c);
  uint64_t flags = (uint64_t)cursor_u32(&c) << 32;
  struct error *err = c.failed ? NULL : check_version(version);
  if (err)
    return err;
  cursor_u64(&c);
  uint64_t hash_type = cursor_u64(&c);
  uint64_t hash_offset = cursor_u64(&c);
  uint64_t section = cursor_u64(&c);
  uint64_t binary_ids = version >= VERSION_WITH_BINARY_IDS ? cursor_u64(&c) : 0;
  uint64_t traces = version >= VERSION_WITH_TRACES ? cursor_u64(&c) : 0;
  uint64_t vtable_names = version >= VERSION_WITH_VTABLES ? cursor_u64(&c) : 0;
  if (c.failed)
    return error_create("cut short inside its header; copy or create the profile again");
  if (hash_type != 0 || (flags & FLAG_MEMPROF && (section < c.pos || section >= file.size)))
    return error_create("cut, or damaged in its header; copy or create the profile again");

  struct pgo_profile parts = {
      .container_version = version, .flags = flags & ~FLAG_MEMPROF, .hash_offset = hash_offset};
  struct bytes directory = {0};
  err = read_part(file, hash_offset, c.pos, "counter table", skip_directory, &directory);
  if (!err && version >= VERSION_WITH_BINARY_IDS)
    err = read_part(file, binary_ids, c.pos, "binary ids", skip_padded_bytes, &parts.binary_ids);
  if (!err && version >= VERSION_WITH_VTABLES)
    err = read_part(file, vtable_names, c.pos, "vtable names", skip_padded_bytes,
                    &parts.vtable_names);
  if (!err && version >= VERSION_WITH_TRACES && flags & FLAG_TEMPORAL_TRACES)
    err = read_part(file, traces, c.pos, "temporal traces", skip_traces, &parts.temporal_traces);
  if (!err)
    err = refuse_what_follows(file, &parts);
  if (err)
    return err;

  parts.counters = (struct bytes){file.data + c.pos, hash_offset + directory.size - c.pos};
  cursor_seek(&c, hash_offset + WORD);
  uint64_t function_count = cursor_u64(&c);
  *contents = (struct container_contents){.parts = parts,
                                          .has_counters = function_count || parts.flags,
                                          .memprof_offset = flags & FLAG_MEMPROF ? section : 0};
  return NULL;
}
