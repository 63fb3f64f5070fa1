#include "formats/perf/features.h"

#include "formats/perf/records.h"

#include <inttypes.h>
#include <linux/perf_event.h>

const char *perf_text_read(struct perf_recording *recording, struct cursor *c) {
  size_t size = cursor_left(c);
  const char *text = (const char *)cursor_take(c, size);
  return size ? arena_copy(&recording->arena, text, strnlen(text, size)) : "";
}

static const char *read_counted_text(struct perf_recording *recording, struct cursor *c) {
  struct cursor text = cursor_split(c, cursor_u32(c));
  return perf_text_read(recording, &text);
}

void perf_build_id_read(struct perf_recording *recording, uint16_t misc, struct cursor *c) {
  enum { ID_ROOM = 24, MISC_HAS_ID_SIZE = 0x8000 };
  cursor_u32(c); /* pid */
  const uint8_t *id = cursor_take(c, ID_ROOM);
  const char *path = perf_text_read(recording, c);
  enum perf_mode mode = perf_mode_of_misc(misc);
  if (c->failed || mode == PERF_MODE_OTHER)
    return;
  /* perf lists the kernel under the name of a vmlinux if it found one. */
  if (mode == PERF_MODE_KERNEL && *path != '[' && !strstr(path, ".ko"))
    path = PERF_KERNEL_NAME;
  size_t size = misc & MISC_HAS_ID_SIZE ? id[PERF_BUILD_ID_SIZE] : PERF_BUILD_ID_SIZE;
  perf_recording_add_file(recording, path)->build_id = perf_build_id(id, size);
}

static void read_build_ids(struct perf_recording *recording, struct cursor *c) {
  while (cursor_left(c)) {
    cursor_u32(c); /* type */
    uint16_t misc = cursor_u16(c);
    struct cursor body = cursor_split(c, (uint64_t)cursor_u16(c) - PERF_HEADER_SIZE);
    perf_build_id_read(recording, misc, &body);
    c->failed |= body.failed;
  }
}

static void read_hostname(struct perf_recording *recording, struct cursor *c) {
  recording->hostname = read_counted_text(recording, c);
}

static void read_kernel_release(struct perf_recording *recording, struct cursor *c) {
  recording->kernel_release = read_counted_text(recording, c);
}

static void read_version(struct perf_recording *recording, struct cursor *c) {
  recording->recorder_version = read_counted_text(recording, c);
}

static void read_arch(struct perf_recording *recording, struct cursor *c) {
  recording->arch = read_counted_text(recording, c);
}

static void read_event_desc(struct perf_recording *recording, struct cursor *c) {
  uint32_t count = cursor_u32(c);
  uint32_t attr_size = cursor_u32(c);
  for (uint32_t i = 0; i < count && !c->failed; i++) {
    cursor_take(c, attr_size);
    uint64_t id_count = cursor_u32(c);
    const char *name = read_counted_text(recording, c);
    struct cursor ids = cursor_split(c, id_count * sizeof(uint64_t));
    uint32_t event = id_count ? perf_recording_event_of_id(recording, cursor_u64(&ids)) : NO_INDEX;
    if (event == NO_INDEX)
      event = i;
    if (*name && event < recording->events.count)
      recording->events.items[event].name = name;
  }
}

/* `lines` are "name,type,config", one for each event and in the same order. */
static void name_simpleperf_events(struct perf_recording *recording, const char *lines) {
  for (size_t i = 0; *lines && i < recording->events.count; i++) {
    size_t length = strcspn(lines, ",\n");
    struct perf_event *event = &recording->events.items[i];
    char *end = NULL;
    if (lines[length] == ',' && strtoull(lines + length + 1, &end, 10) == event->type &&
        *end == ',' && strtoull(end + 1, NULL, 10) == event->config)
      event->name = arena_copy(&recording->arena, lines, length);
    lines += strcspn(lines, "\n");
    lines += *lines == '\n';
  }
}

static void read_simpleperf_meta(struct perf_recording *recording, struct cursor *c) {
  /* Some versions pad the feature with zeros. */
  while (cursor_left(c) && c->data[c->pos]) {
    const char *key = cursor_string(c);
    const char *value = cursor_string(c);
    if (!strcmp(key, "simpleperf_version"))
      recording->recorder_version = arena_string(&recording->arena, value);
    else if (!strcmp(key, "event_type_info"))
      name_simpleperf_events(recording, value);
  }
}

/* Takes over the symbols of `from`. */
static void add_symbol_table(struct perf_recording *recording, struct perf_file from) {
  struct perf_file *file = perf_recording_add_file(recording, from.path);
  from.path = file->path;
  from.build_id = file->build_id;
  vec_deinit(&file->symbols);
  *file = from;
}

static enum perf_file_kind file_kind(uint64_t number) {
  return number <= PERF_FILE_JIT_MAP ? (enum perf_file_kind)number : PERF_FILE_ELF;
}

static struct bytes keep_name(struct perf_recording *recording, const char *name) {
  size_t size = strlen(name);
  return (struct bytes){arena_copy(&recording->arena, name, size), size};
}

static void read_simpleperf_files(struct perf_recording *recording, struct cursor *all) {
  while (cursor_left(all)) {
    struct cursor c = cursor_split(all, cursor_u32(all));
    struct perf_file file = {.path = cursor_string(&c)};
    file.kind = file_kind(cursor_u32(&c));
    file.min_vaddr = cursor_u64(&c);
    for (uint32_t left = cursor_u32(&c); left && !c.failed; left--) {
      struct listed_symbol symbol = {.addr = cursor_u64(&c)};
      symbol.size = cursor_u32(&c);
      symbol.name = keep_name(recording, cursor_string(&c));
      vec_push(&file.symbols, symbol);
    }
    file.has_min_offset = file.kind != PERF_FILE_DEX && cursor_left(&c) >= sizeof(uint64_t);
    if (file.has_min_offset)
      file.min_offset = cursor_u64(&c);
    add_symbol_table(recording, file);
    all->failed |= c.failed;
  }
}

/* One field of a protobuf message: a number, or the bytes of a text or an inner message. */
struct proto_field {
  uint64_t key, number;
  struct cursor bytes;
};

static bool next_proto_field(struct cursor *c, struct proto_field *field) {
  enum { VARINT = 0, FIXED64 = 1, COUNTED = 2, FIXED32 = 5 };
  if (!cursor_left(c))
    return false;
  uint64_t tag = cursor_uleb(c);
  *field = (struct proto_field){.key = tag >> 3};
  switch (tag & 7) {
  case VARINT:
    field->number = cursor_uleb(c);
    break;
  case COUNTED:
    field->bytes = cursor_split(c, cursor_uleb(c));
    break;
  case FIXED64:
  case FIXED32:
    field->number = cursor_uint(c, (tag & 7) == FIXED64 ? 8 : 4);
    break;
  default:
    c->failed = true;
  }
  return !c->failed;
}

static struct listed_symbol read_proto_symbol(struct perf_recording *recording, struct cursor *c) {
  enum { ADDRESS = 1, LENGTH, NAME };
  struct listed_symbol symbol = {.name.data = (const uint8_t *)""};
  for (struct proto_field field; next_proto_field(c, &field);) {
    if (field.key == ADDRESS) {
      symbol.addr = field.number;
    } else if (field.key == LENGTH) {
      symbol.size = field.number;
    } else if (field.key == NAME) {
      const char *name = perf_text_read(recording, &field.bytes);
      symbol.name = (struct bytes){(const uint8_t *)name, strlen(name)};
    }
  }
  return symbol;
}

static void read_proto_file(struct perf_recording *recording, struct cursor *c) {
  enum { PATH = 1, KIND, MIN_VADDR, SYMBOL, DEX_FILE, ELF_FILE, KERNEL_MODULE };
  enum { MIN_OFFSET = 1 };
  struct perf_file file = {.path = ""};
  for (struct proto_field field, inner; next_proto_field(c, &field);) {
    if (field.key == PATH) {
      file.path = perf_text_read(recording, &field.bytes);
    } else if (field.key == KIND) {
      file.kind = file_kind(field.number);
    } else if (field.key == MIN_VADDR) {
      file.min_vaddr = field.number;
    } else if (field.key == SYMBOL) {
      vec_push(&file.symbols, read_proto_symbol(recording, &field.bytes));
    } else if (field.key == ELF_FILE || field.key == KERNEL_MODULE) {
      file.has_min_offset = true;
      while (next_proto_field(&field.bytes, &inner))
        file.min_offset = inner.key == MIN_OFFSET ? inner.number : file.min_offset;
    }
    c->failed |= field.bytes.failed;
  }
  add_symbol_table(recording, file);
}

static void read_simpleperf_files2(struct perf_recording *recording, struct cursor *all) {
  while (cursor_left(all)) {
    struct cursor c = cursor_split(all, cursor_u32(all));
    read_proto_file(recording, &c);
    all->failed |= c.failed;
  }
}

static const struct feature_reader {
  enum perf_feature feature;
  const char *description;
  void (*read)(struct perf_recording *recording, struct cursor *c);
} readers[] = {
    {FEATURE_BUILD_IDS, "list of build ids", read_build_ids},
    {FEATURE_HOSTNAME, "host name", read_hostname},
    {FEATURE_KERNEL_RELEASE, "kernel release", read_kernel_release},
    {FEATURE_VERSION, "perf version", read_version},
    {FEATURE_ARCH, "architecture", read_arch},
    {FEATURE_EVENT_DESC, "list of events", read_event_desc},
    {FEATURE_SIMPLEPERF_FILES, "symbol table", read_simpleperf_files},
    {FEATURE_SIMPLEPERF_META, "meta information", read_simpleperf_meta},
    {FEATURE_SIMPLEPERF_FILES2, "symbol table", read_simpleperf_files2},
};

static const struct feature_reader *reader_of(uint64_t feature) {
  for (size_t i = 0; i < COUNT_OF(readers); i++) {
    if (readers[i].feature == feature)
      return &readers[i];
  }
  return NULL;
}

bool perf_feature_is_known(uint64_t feature) {
  return reader_of(feature) != NULL;
}

struct error *perf_feature_read(struct perf_recording *recording, uint64_t feature,
                                struct bytes content) {
  const struct feature_reader *reader = reader_of(feature);
  if (!reader || !content.size)
    return NULL;
  struct cursor c = cursor_over(content);
  reader->read(recording, &c);
  if (c.failed)
    return error_create("its %s (feature %" PRIu64 ") is damaged; " PERF_REMEDY,
                        reader->description, feature);
  return NULL;
}
