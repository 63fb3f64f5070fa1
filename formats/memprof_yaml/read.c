/* HeapProfileRecords:
 *   - GUID: main
 *     AllocSites:
 *       - Callstack:
 *           - { Function: main, LineOffset: 1, Column: 3, IsInlineFrame: false }
 *         MemInfoBlock: { AllocCount: 1, TotalSize: 8 }
 *     CallSites:
 *       - Frames: [ ... ]
 *         CalleeGuids: [ 0x29253193c28d4fe2 ]
 * DataAccessProfiles: ... */
#include "formats/memprof_yaml/read.h"

#include "formats/base/lines.h"
#include "formats/memprof_yaml/data_access_yaml.h"
#include "formats/memprof_yaml/values.h"

#include <string.h>

/* An AllocSite or a CallSite that waits for its record's GUID, which may be the last key. */
struct entry {
  size_t line;
  size_t frame_count, callee_count;
  bool is_alloc_site;
  heap_schema known;
  struct heap_block block;
};

struct reader {
  struct items *items;
  struct record_intake *intake;
  const char *field_names[HEAP_FIELD_COUNT];
  VEC(struct entry) entries;
  VEC(uint32_t) frames; /* Of all the entries, in order. So are the callees. */
  VEC(uint64_t) callees;
};

static uint32_t read_frame(struct reader *reader, struct item item) {
  enum { FUNCTION, LINE_OFFSET, COLUMN, IS_INLINE, KEY_COUNT };
  static const char *const keys[] = {"Function", "LineOffset", "Column", "IsInlineFrame"};
  struct mapping mapping = MAPPING("a frame", keys, (1 << KEY_COUNT) - 1);
  struct items *items = reader->items;
  uint64_t values[KEY_COUNT] = {0};
  mapping_enter(items, item, &mapping);
  for (unsigned key; mapping_next(items, &mapping, &key);) {
    item = items_next(items);
    if (key == FUNCTION)
      values[key] = value_guid(items, item, keys[key]);
    else if (key == IS_INLINE)
      values[key] = value_boolean(items, item, keys[key]);
    else
      values[key] = value_number(items, item, keys[key], UINT32_MAX);
  }
  return record_intake_frame(reader->intake, values[FUNCTION], (uint32_t)values[LINE_OFFSET],
                             (uint32_t)values[COLUMN], values[IS_INLINE]);
}

/* Returns how many it added. */
static size_t read_frames(struct reader *reader, struct item item, const char *what) {
  size_t start = reader->frames.count;
  if (!list_enter(reader->items, item, what))
    return 0;
  while (list_next(reader->items, &item)) {
    if (item.kind == ITEM_FRAMES) {
      memcpy(vec_extend(&reader->frames, item.frames.count), item.frames.frames,
             item.frames.count * sizeof *item.frames.frames);
    } else {
      uint32_t frame = read_frame(reader, item);
      vec_push(&reader->frames, frame);
    }
  }
  return reader->frames.count - start;
}

/* A sum too large for its field is scaled on output, like one that a merge makes. */
static void read_block(struct reader *reader, struct item item, struct entry *entry) {
  struct mapping mapping = MAPPING("a MemInfoBlock", reader->field_names, 0);
  mapping_enter(reader->items, item, &mapping);
  for (unsigned key; mapping_next(reader->items, &mapping, &key);) {
    const struct heap_field_info *field = &heap_fields[key];
    bool is_wide = field->width == sizeof(uint64_t) || field->rule == HEAP_MERGE_SUM;
    entry->block.values[key] = value_number(reader->items, items_next(reader->items), field->name,
                                            is_wide ? UINT64_MAX : UINT32_MAX);
  }
  entry->known = mapping.seen;
}

static void read_alloc_site(struct reader *reader, struct item item, struct entry *entry) {
  enum { CALLSTACK, BLOCK };
  static const char *const keys[] = {"Callstack", "MemInfoBlock"};
  struct mapping mapping = MAPPING("an allocation site", keys, 1 << CALLSTACK | 1 << BLOCK);
  mapping_enter(reader->items, item, &mapping);
  for (unsigned key; mapping_next(reader->items, &mapping, &key);) {
    if (key == CALLSTACK)
      entry->frame_count = read_frames(reader, items_next(reader->items), keys[key]);
    else
      read_block(reader, items_next(reader->items), entry);
  }
}

static void read_call_site(struct reader *reader, struct item item, struct entry *entry) {
  enum { FRAMES, CALLEES };
  static const char *const keys[] = {"Frames", "CalleeGuids"};
  if (item.kind == ITEM_LIST) { /* LLVM 20 gives just the frames. */
    entry->frame_count = read_frames(reader, item, keys[FRAMES]);
    return;
  }
  struct mapping mapping = MAPPING("a call site", keys, 1 << FRAMES);
  mapping_enter(reader->items, item, &mapping);
  for (unsigned key; mapping_next(reader->items, &mapping, &key);) {
    item = items_next(reader->items);
    if (key == FRAMES)
      entry->frame_count = read_frames(reader, item, keys[key]);
    else if (list_enter(reader->items, item, keys[key]))
      for (; list_next(reader->items, &item); entry->callee_count++)
        vec_push(&reader->callees, value_guid(reader->items, item, "a callee"));
  }
}

static void file_entries(struct reader *reader, uint64_t guid) {
  const uint32_t *frames = reader->frames.items;
  const uint64_t *callees = reader->callees.items;
  for (size_t i = 0; i < reader->entries.count && !items_failed(reader->items); i++) {
    const struct entry *entry = &reader->entries.items[i];
    struct frame_list list = {frames, entry->frame_count};
    items_fail_at(
        reader->items, entry->line,
        entry->is_alloc_site
            ? record_intake_alloc_site(reader->intake, guid, list, &entry->block, entry->known)
            : record_intake_call_site(reader->intake, guid, list, callees, entry->callee_count));
    frames += entry->frame_count;
    callees += entry->callee_count;
  }
  reader->entries.count = reader->frames.count = reader->callees.count = 0;
}

static void read_record(struct reader *reader, struct item item) {
  enum { GUID, ALLOC_SITES, CALL_SITES };
  static const char *const keys[] = {"GUID", "AllocSites", "CallSites"};
  struct mapping mapping = MAPPING("a record", keys, 1 << GUID);
  uint64_t guid = 0;
  mapping_enter(reader->items, item, &mapping);
  for (unsigned key; mapping_next(reader->items, &mapping, &key);) {
    item = items_next(reader->items);
    if (key == GUID) {
      guid = value_guid(reader->items, item, keys[key]);
      file_entries(reader, guid);
    } else if (list_enter(reader->items, item, keys[key])) {
      while (list_next(reader->items, &item)) {
        struct entry entry = {.line = items_line(reader->items),
                              .is_alloc_site = key == ALLOC_SITES};
        (entry.is_alloc_site ? read_alloc_site : read_call_site)(reader, item, &entry);
        vec_push(&reader->entries, entry);
        if (mapping.seen & 1 << GUID)
          file_entries(reader, guid);
      }
    }
  }
}

static void read_document(struct reader *reader, struct item item, struct heap_profile *profile) {
  enum { RECORDS, DATA_ACCESS };
  static const char *const keys[] = {"HeapProfileRecords", "DataAccessProfiles"};
  struct mapping mapping = MAPPING("a MemProf profile", keys, 0);
  mapping_enter(reader->items, item, &mapping);
  for (unsigned key; mapping_next(reader->items, &mapping, &key);) {
    if (key == DATA_ACCESS)
      data_access_yaml_read(reader->items, &profile->data_access);
    else if (list_enter(reader->items, items_next(reader->items), keys[key]))
      while (list_next(reader->items, &item))
        read_record(reader, item);
  }
  record_intake_end_profile(reader->intake);
}

struct error *memprof_yaml_read(struct stream *stream, struct heap_profile *profile) {
  struct reader reader = {.intake = record_intake_create(profile)};
  reader.items = items_open(stream, reader.intake);
  for (size_t i = 0; i < HEAP_FIELD_COUNT; i++)
    reader.field_names[i] = heap_fields[i].name;
  vec_reserve(&reader.frames, 1);
  vec_reserve(&reader.callees, 1);

  for (struct item item; list_next(reader.items, &item);)
    read_document(&reader, item, profile);

  struct error *err = items_close(reader.items);
  record_intake_destroy(reader.intake);
  vec_deinit(&reader.entries);
  vec_deinit(&reader.frames);
  vec_deinit(&reader.callees);
  return err;
}

static bool starts_with(struct bytes text, const char *word) {
  return text.size >= strlen(word) && !strncasecmp((const char *)text.data, word, strlen(word));
}

/* LLVM asks for "---" at the very start. People leave it out, or put comments before it. */
static bool opens_profile(struct bytes text) {
  struct lines lines = lines_over(text);
  for (struct bytes line; lines_next(&lines, &line);) {
    line = text_trimmed(line);
    while (line.size && line.data[0] && strchr("{\"' ", line.data[0]))
      line = (struct bytes){line.data + 1, line.size - 1};
    if (line.size && line.data[0] != '#')
      return starts_with(line, "---") || starts_with(line, "%YAML") ||
             starts_with(line, "HeapProfileRecords") || starts_with(line, "DataAccessProfiles") ||
             starts_with(line, "MemprofProfile");
  }
  return false;
}

bool memprof_yaml_recognize(struct bytes head) {
  bool is_big_endian = starts_with(head, "\xfe\xff");
  if (!is_big_endian && !starts_with(head, "\xff\xfe"))
    return opens_profile(head);
  /* UTF-16, as PowerShell saves it. The low bytes are enough here. */
  uint8_t narrow[2048];
  size_t size = MIN((head.size / 2) - 1, sizeof narrow);
  for (size_t i = 0; i < size; i++)
    narrow[i] = head.data[2 + (2 * i) + is_big_endian];
  return opens_profile((struct bytes){narrow, size});
}
