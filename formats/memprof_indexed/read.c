/* A MemProf section is its version (which version 0 lacks), the offsets of its parts, a summary
 * from version 4 on, and a schema: the ids of the fields that each block holds. Then come a hash
 * table of records by function GUID, and the stacks (see stack_store.c). A record is
 *
 *   u64 count, and for each AllocSite a stack and a block
 *   u64 count, and for each CallSite a stack and, from version 4, a u64 count of callee GUIDs */
#include "formats/memprof_indexed/read.h"

#include "formats/memprof_indexed/container.h"
#include "formats/memprof_indexed/data_access_codec.h"
#include "formats/memprof_indexed/stack_store.h"
#include "formats/memprof_indexed/table_walk.h"

#include <inttypes.h>

enum { NEWEST_SECTION = 4, PREFETCH_ENTRIES = 16 };

struct schema {
  uint8_t fields[HEAP_FIELD_COUNT]; /* In the order of the file. */
  unsigned field_count;
  heap_schema set;
  size_t block_size;
};

/* An AllocSite that waits to have its whole stack decoded. */
struct entry {
  uint64_t guid;
  const uint8_t *bytes;
};

struct section_reader {
  struct bytes file;
  struct section_layout layout;
  struct schema schema;
  struct stack_store stacks;
  struct record_intake *intake;
  uint64_t *spoken_for;      /* A bit for each stack key that an earlier record has listed. */
  VEC(uint32_t) listed_keys; /* Those that the current record adds to them. */
  VEC(struct entry) entries;
  VEC(uint64_t) callees;
  uint64_t record_count;
};

static struct error *read_schema(struct cursor *c, struct schema *schema) {
  for (uint64_t left = cursor_u64(c); left && !c->failed; left--) {
    uint64_t id = cursor_u64(c);
    if (c->failed)
      break;
    if (id < 1 || id > HEAP_FIELD_COUNT || schema->set & HEAP_FIELD_BIT(id - 1))
      return error_create("the schema has the unknown or repeated field %" PRIu64, id);
    schema->fields[schema->field_count++] = (uint8_t)(id - 1);
    schema->set |= HEAP_FIELD_BIT(id - 1);
    schema->block_size += heap_fields[id - 1].width;
  }
  return c->failed ? error_create("cut short at offset %#zx", c->pos) : NULL;
}

/* `c` is past the version, if the section has one. */
static struct error *read_head(struct cursor *c, struct section_layout *layout,
                               struct schema *schema) {
  if (layout->version >= 3) {
    layout->stack_payload = cursor_u64(c);
    layout->record_payload = cursor_u64(c);
  }
  layout->record_table = cursor_u64(c);
  if (layout->version < 3) {
    layout->frame_payload = cursor_u64(c);
    layout->frame_table = cursor_u64(c);
  }
  if (layout->version == 2) {
    layout->stack_payload = cursor_u64(c);
    layout->stack_table = cursor_u64(c);
  }
  if (layout->version >= 4) {
    layout->data_access = cursor_u64(c);
    cursor_take(c, cursor_u32(c) * sizeof(uint64_t)); /* The summary follows from the rest. */
  }
  struct error *err = read_schema(c, schema);
  *(layout->version >= 3 ? &layout->frame_payload : &layout->record_payload) = c->pos;
  return err;
}

static void decode_block(const struct schema *schema, const uint8_t *bytes,
                         struct heap_block *block) {
  for (unsigned i = 0; i < schema->field_count; i++) {
    unsigned field = schema->fields[i], width = heap_fields[field].width;
    block->values[field] = width == sizeof(uint32_t) ? load_le32(bytes) : load_le64(bytes);
    bytes += width;
  }
  block->values[HEAP_ACCESS_HISTOGRAM] = 0; /* An address inside llvm-profdata. */
}

/* Keeps an entry unless it repeats one of an earlier record. Most do, and their leaf chain is
 * enough to tell. */
static struct error *sift_entry(struct section_reader *reader, struct entry entry,
                                struct stack_ref ref) {
  struct frame_list leaf;
  struct error *err = stack_store_decode(&reader->stacks, ref, LEAF_CHAIN, &leaf);
  if (err)
    return err;
  if (ref.key != NO_INDEX && record_intake_leaf_count(reader->intake, entry.guid, leaf)) {
    if (reader->spoken_for[ref.key / 64] >> (ref.key % 64) & 1)
      return NULL;
    vec_push(&reader->listed_keys, ref.key);
  }
  vec_push(&reader->entries, entry);
  return NULL;
}

/* This and the next leave a failed cursor for their caller to report. */
static struct error *read_alloc_sites(struct section_reader *reader, uint64_t guid,
                                      struct cursor *c) {
  size_t lookahead = PREFETCH_ENTRIES * (sizeof(uint32_t) + reader->schema.block_size);
  struct error *err = NULL;
  for (uint64_t left = cursor_u64(c); left && !err; left--) {
    stack_store_prefetch(&reader->stacks, c, lookahead);
    struct entry entry = {guid, c->data + c->pos};
    struct stack_ref ref = stack_store_read_ref(&reader->stacks, c);
    if (!cursor_take(c, reader->schema.block_size))
      break;
    err = sift_entry(reader, entry, ref);
  }
  while (reader->listed_keys.count) {
    uint32_t key = reader->listed_keys.items[--reader->listed_keys.count];
    reader->spoken_for[key / 64] |= UINT64_C(1) << (key % 64);
  }
  return err;
}

static struct error *read_call_sites(struct section_reader *reader, uint64_t guid,
                                     struct cursor *c) {
  struct error *err = NULL;
  for (uint64_t left = cursor_u64(c); left && !err; left--) {
    struct stack_ref ref = stack_store_read_ref(&reader->stacks, c);
    uint64_t callee_count = reader->layout.version >= 4 ? cursor_u64(c) : 0;
    if (!cursor_has_room(c, callee_count, sizeof(uint64_t)))
      break;
    vec_reserve(&reader->callees, callee_count);
    for (size_t i = 0; i < callee_count; i++)
      reader->callees.items[i] = cursor_u64(c);
    struct frame_list chain;
    err = stack_store_decode(&reader->stacks, ref, WHOLE_STACK, &chain);
    if (!err)
      err =
          record_intake_call_site(reader->intake, guid, chain, reader->callees.items, callee_count);
  }
  return err;
}

static struct error *in_record(struct error *cause, uint64_t guid) {
  return error_wrap(cause, "the record of function %#" PRIx64, guid);
}

static struct error *read_records(struct section_reader *reader) {
  struct bytes file = reader->file;
  struct table_walk walk =
      table_walk_start(file, reader->layout.record_payload, reader->layout.record_table, true);
  reader->record_count = walk.items_left;
  uint64_t guid;
  struct cursor record;
  while (table_walk_next(&walk, &guid, &record)) {
    struct error *err = read_alloc_sites(reader, guid, &record);
    if (!err)
      err = read_call_sites(reader, guid, &record);
    if (!err && (record.failed || cursor_left(&record)))
      err =
          error_create("damaged near offset %#zx", (size_t)(record.data - file.data) + record.pos);
    if (err)
      return in_record(err, guid);
  }
  if (walk.payload.failed)
    return error_create("the record table is damaged near offset %#zx", walk.payload.pos);
  return NULL;
}

/* Stacks that share a root end lie near each other in a radix array, so decoding them in roughly
 * that order keeps their jumps inside the cache. This is one pass of a counting sort. */
static void order_by_position(struct section_reader *reader) {
  enum { CELLS_PER_BUCKET = 4096 };
  size_t bucket_count = (reader->stacks.key_count / CELLS_PER_BUCKET) + 1;
  size_t count = reader->entries.count;
  size_t *ends = memory_zeroed(bucket_count, sizeof *ends);
  struct entry *entries = memory_copy(reader->entries.items, count, sizeof *entries);
  for (size_t i = 0; i < count; i++)
    ends[load_le32(entries[i].bytes) / CELLS_PER_BUCKET]++;
  for (size_t i = 1; i < bucket_count; i++)
    ends[i] += ends[i - 1];
  for (size_t i = count; i-- > 0;)
    reader->entries.items[--ends[load_le32(entries[i].bytes) / CELLS_PER_BUCKET]] = entries[i];
  free(entries);
  free(ends);
}

static struct error *add_entries(struct section_reader *reader) {
  if (reader->layout.version >= 3)
    order_by_position(reader);
  struct heap_block block = {0};
  for (size_t i = 0; i < reader->entries.count; i++) {
    struct entry entry = reader->entries.items[i];
    if (i + PREFETCH_ENTRIES < reader->entries.count)
      __builtin_prefetch(reader->entries.items[i + PREFETCH_ENTRIES].bytes);
    struct cursor c = cursor_over(reader->file);
    cursor_seek(&c, (size_t)(entry.bytes - c.data));
    struct stack_ref ref = stack_store_read_ref(&reader->stacks, &c);
    decode_block(&reader->schema, c.data + c.pos, &block);
    struct frame_list frames;
    struct error *err = stack_store_decode(&reader->stacks, ref, WHOLE_STACK, &frames);
    if (!err)
      err =
          record_intake_alloc_site(reader->intake, entry.guid, frames, &block, reader->schema.set);
    if (err)
      return in_record(err, entry.guid);
  }
  return NULL;
}

static struct error *read_data_access(struct bytes file, uint64_t offset,
                                      struct heap_profile *profile) {
  struct cursor c = cursor_over(file);
  cursor_seek(&c, offset);
  return data_access_read(&c, &profile->data_access);
}

static struct error *read_section(struct bytes file, uint64_t offset, struct heap_profile *profile,
                                  struct indexed_facts *facts) {
  struct cursor c = cursor_over(file);
  cursor_seek(&c, offset);
  uint64_t version = cursor_u64(&c);
  if (version > offset) { /* Version 0 starts with the offset of a later part. */
    version = 0;
    cursor_seek(&c, offset);
  }
  if (version > NEWEST_SECTION)
    return error_create("its MemProf section has version %" PRIu64 ", but only 0 to %d are known; "
                        "update profconv, or write it with --memprof-version=%d",
                        version, NEWEST_SECTION, NEWEST_SECTION);

  struct section_reader reader = {
      .file = file, .layout.version = (unsigned)version, .intake = record_intake_create(profile)};
  struct error *err = read_head(&c, &reader.layout, &reader.schema);
  if (!err)
    err = stack_store_init(&reader.stacks, file, &reader.layout, reader.intake);
  reader.spoken_for = memory_zeroed((reader.stacks.key_count / 64) + 1, sizeof(uint64_t));
  if (!err)
    err = read_records(&reader);
  if (!err)
    err = add_entries(&reader);
  if (!err && reader.layout.data_access)
    err = read_data_access(file, reader.layout.data_access, profile);

  facts->section_version = reader.layout.version;
  facts->schema = reader.schema.set;
  facts->record_count = reader.record_count;
  stack_store_deinit(&reader.stacks);
  record_intake_destroy(reader.intake);
  free(reader.spoken_for);
  vec_deinit(&reader.listed_keys);
  vec_deinit(&reader.entries);
  vec_deinit(&reader.callees);
  return error_advise(error_wrap(err, "MemProf section"), "copy or create the profile again");
}

struct error *indexed_read(struct bytes file, struct heap_profile *profile,
                           struct indexed_facts *facts) {
  struct container_contents contents;
  struct error *err = container_read(file, &contents);
  if (err)
    return err;
  struct indexed_facts found = {.container_version = contents.parts.container_version,
                                .has_memprof = contents.memprof_offset,
                                .has_counters = contents.has_counters};
  if (!found.has_memprof && !found.has_counters)
    return error_create("this indexed profile holds neither MemProf data nor counters; "
                        "check that the profiles it was made from are not empty");
  if (found.has_memprof)
    err = read_section(file, contents.memprof_offset, profile, &found);
  if (!err && found.has_counters) {
    struct heap_profile counters;
    heap_profile_init(&counters, profile->code, profile->contexts.schema,
                      profile->contexts.keeps_histograms);
    counters.pgo = pgo_profile_create(&contents.parts);
    err = heap_profile_absorb(profile, &counters, 1);
    heap_profile_deinit(&counters);
  }
  if (facts)
    *facts = found;
  return err;
}
