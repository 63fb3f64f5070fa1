/* Fields may come in any order. Samples go first, which shows the locations in use; those show the
 * mappings and functions in use, and the strings that all of them needed come last. */
#include "formats/pprof/write.h"

#include <libdeflate.h>

/* The field numbers of profile.proto. */
enum {
  PROFILE_SAMPLE_TYPE = 1,
  PROFILE_SAMPLE = 2,
  PROFILE_MAPPING = 3,
  PROFILE_LOCATION = 4,
  PROFILE_FUNCTION = 5,
  PROFILE_STRING_TABLE = 6,
  PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR };
enum {
  MAPPING_ID = 1,
  MAPPING_MEMORY_LIMIT = 3,
  MAPPING_FILENAME = 5,
  MAPPING_BUILD_ID = 6,
  MAPPING_HAS_FUNCTIONS = 7,
  MAPPING_HAS_FILENAMES = 8,
  MAPPING_HAS_LINE_NUMBERS = 9,
  MAPPING_HAS_INLINE_FRAMES = 10,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE, LINE_COLUMN };
enum {
  FUNCTION_ID = 1,
  FUNCTION_NAME,
  FUNCTION_SYSTEM_NAME,
  FUNCTION_FILENAME,
  FUNCTION_START_LINE,
};

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, VARINT_MAX_SIZE = 10 };

/* Stacks repeat so much that higher levels take several times as long to gain little. */
enum { GZIP_LEVEL = 1 };

typedef VEC(uint8_t) message;

struct writer {
  const struct stack_profile *profile;
  const struct stack_names *names;
  message whole, item, part; /* The profile, one of its fields, and a field of that. */
  struct interner strings, functions;
  bool *location_used;
  uint64_t *module_limits; /* Past the highest address in use; 0 for an unused module. */
};

static uint8_t *store_varint(uint8_t *to, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    *to++ = (uint8_t)(value | 0x80);
  *to++ = (uint8_t)value;
  return to;
}

static void put_varint(message *to, uint64_t value) {
  vec_reserve(to, VARINT_MAX_SIZE);
  to->count = (size_t)(store_varint(to->items + to->count, value) - to->items);
}

static void put_number(message *to, unsigned field, uint64_t value) {
  if (value == 0)
    return;
  put_varint(to, field << 3 | WIRE_VARINT);
  put_varint(to, value);
}

static void put_bytes(message *to, unsigned field, const void *data, size_t size) {
  put_varint(to, field << 3 | WIRE_BYTES);
  put_varint(to, size);
  if (size > 0)
    memcpy(vec_extend(to, size), data, size);
}

/* Leaves `from` empty for the next use. */
static void put_message(message *to, unsigned field, message *from) {
  put_bytes(to, field, from->items, from->count);
  from->count = 0;
}

static uint32_t string_id(struct writer *w, const char *text) {
  return text ? interner_add(&w->strings, text, strlen(text)) : 0;
}

static void put_sample_types(struct writer *w) {
  const struct stack_profile *profile = w->profile;
  for (unsigned i = 0; i < profile->measure_count; i++) {
    put_number(&w->item, VALUE_TYPE_TYPE, string_id(w, profile->measures[i].name));
    put_number(&w->item, VALUE_TYPE_UNIT, string_id(w, profile->measures[i].unit));
    put_message(&w->whole, PROFILE_SAMPLE_TYPE, &w->item);
  }
  put_number(&w->whole, PROFILE_DEFAULT_SAMPLE_TYPE,
             string_id(w, profile->measures[profile->default_measure].name));
}

/* A location's id is its number plus one. This loop sees every frame of the profile. */
static void put_location_ids(struct writer *w, struct stack stack) {
  uint32_t depth = stack.depth;
  if (depth > 0 && w->names->locations[stack.locations[depth - 1]].count == 0)
    depth--;
  vec_reserve(&w->part, (size_t)depth * VARINT_MAX_SIZE);
  uint8_t *next = w->part.items;
  bool *used = w->location_used;
  while (depth-- > 0) {
    uint32_t location = stack.locations[depth];
    used[location] = true;
    next = store_varint(next, (uint64_t)location + 1);
  }
  w->part.count = (size_t)(next - w->part.items);
  put_message(&w->item, SAMPLE_LOCATION_ID, &w->part);
}

static void put_samples(struct writer *w) {
  const struct stack_profile *profile = w->profile;
  uint32_t label_key = string_id(w, profile->label_key);
  uint32_t *label_ids = memory_zeroed(w->names->list.count, sizeof *label_ids);
  for (size_t row = 0; row < profile->rows.count; row++) {
    put_location_ids(w, profile->rows.items[row].stack);
    for (unsigned i = 0; i < profile->measure_count; i++) {
      uint64_t value = stack_profile_value(profile, row, i);
      put_varint(&w->part, MIN(value, INT64_MAX));
    }
    put_message(&w->item, SAMPLE_VALUE, &w->part);

    uint32_t label = w->names->labels[row];
    if (label != NO_INDEX) {
      if (label_ids[label] == 0)
        label_ids[label] = string_id(w, w->names->list.items[label].full);
      put_number(&w->part, LABEL_KEY, label_key);
      put_number(&w->part, LABEL_STR, label_ids[label]);
      put_message(&w->item, SAMPLE_LABEL, &w->part);
    }
    put_message(&w->whole, PROFILE_SAMPLE, &w->item);
  }
  free(label_ids);
}

/* Writes the function when it is first seen. */
static uint64_t function_id(struct writer *w, const struct named_frame *frame) {
  uint32_t key[] = {frame->name, frame->file, frame->start_line};
  size_t known = w->functions.keys.count;
  uint64_t id = (uint64_t)interner_add(&w->functions, key, sizeof key) + 1;
  if (id > known) {
    put_number(&w->part, FUNCTION_ID, id);
    put_number(&w->part, FUNCTION_NAME, string_id(w, w->names->list.items[frame->name].full));
    put_number(&w->part, FUNCTION_SYSTEM_NAME, string_id(w, frame->linkage_name));
    put_number(&w->part, FUNCTION_FILENAME, string_id(w, stack_names_file(w->names, frame->file)));
    put_number(&w->part, FUNCTION_START_LINE, frame->start_line);
    put_message(&w->whole, PROFILE_FUNCTION, &w->part);
  }
  return id;
}

static void put_location(struct writer *w, uint32_t number) {
  uint64_t addr = w->profile->code->locations.items[number].addr;
  struct named_location named = w->names->locations[number];
  put_number(&w->item, LOCATION_ID, (uint64_t)number + 1);
  put_number(&w->item, LOCATION_ADDRESS, addr);
  if (named.module != NO_INDEX) {
    put_number(&w->item, LOCATION_MAPPING_ID, (uint64_t)named.module + 1);
    uint64_t *limit = &w->module_limits[named.module];
    *limit = MAX(*limit, add_saturating(addr, 1));
  }
  for (uint32_t i = 0; i < named.count; i++) {
    uint64_t function = function_id(w, &named.frames[i]);
    put_number(&w->part, LINE_FUNCTION_ID, function);
    put_number(&w->part, LINE_LINE, named.frames[i].line);
    put_number(&w->part, LINE_COLUMN, named.frames[i].column);
    put_message(&w->item, LOCATION_LINE, &w->part);
  }
  put_message(&w->whole, PROFILE_LOCATION, &w->item);
}

static void put_mappings(struct writer *w, bool programs) {
  const struct code_table *code = w->profile->code;
  for (size_t i = 0; i < code->modules.count; i++) {
    const struct module *module = &code->modules.items[i];
    if (w->module_limits[i] == 0 || module->is_program != programs)
      continue;
    put_number(&w->item, MAPPING_ID, i + 1);
    put_number(&w->item, MAPPING_MEMORY_LIMIT, w->module_limits[i]);
    put_number(&w->item, MAPPING_FILENAME, string_id(w, w->names->module_paths[i]));
    put_number(&w->item, MAPPING_BUILD_ID, string_id(w, build_id_format(&module->build_id).hex));
    /* Every location has a name, if only its offset. Without these pprof looks for the binary. */
    for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINE_FRAMES; flag++)
      put_number(&w->item, flag, true);
    put_message(&w->whole, PROFILE_MAPPING, &w->item);
  }
}

static void write_gzipped(const message *whole, struct output *out) {
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
  if (!compressor)
    memory_exhausted();
  size_t room = libdeflate_gzip_compress_bound(compressor, whole->count);
  uint8_t *packed = memory_array(room, 1);
  output_bytes(out, packed,
               libdeflate_gzip_compress(compressor, whole->items, whole->count, packed, room));
  free(packed);
  libdeflate_free_compressor(compressor);
}

void pprof_write(const struct stack_profile *profile, const struct stack_names *names,
                 struct output *out) {
  const struct code_table *code = profile->code;
  struct writer w = {
      .profile = profile,
      .names = names,
      .location_used = memory_zeroed(code->locations.count, sizeof *w.location_used),
      .module_limits = memory_zeroed(code->modules.count, sizeof *w.module_limits),
  };
  string_id(&w, ""); /* Must be number 0. */
  put_sample_types(&w);
  put_samples(&w);
  for (uint32_t i = 0; i < code->locations.count; i++)
    if (w.location_used[i])
      put_location(&w, i);
  /* pprof takes the first mapping for the main program. */
  put_mappings(&w, true);
  put_mappings(&w, false);
  for (size_t i = 0; i < w.strings.keys.count; i++) {
    struct bytes text = w.strings.keys.items[i];
    put_bytes(&w.whole, PROFILE_STRING_TABLE, text.data, text.size);
  }
  write_gzipped(&w.whole, out);

  vec_deinit(&w.whole);
  vec_deinit(&w.item);
  vec_deinit(&w.part);
  interner_deinit(&w.strings);
  interner_deinit(&w.functions);
  free(w.location_used);
  free(w.module_limits);
}
