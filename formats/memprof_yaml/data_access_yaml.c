#include "formats/memprof_yaml/data_access_yaml.h"

#include "formats/memprof_yaml/name.h"
#include "formats/memprof_yaml/values.h"

#include <inttypes.h>

typedef VEC(struct data_place) place_list;

static uint32_t read_symbol(struct items *items, struct item item, struct data_access *data) {
  struct bytes name = value_name(items, item, "a symbol");
  if (!name.size)
    items_fail(items, "a symbol has an empty name");
  return data_access_symbol(data, name);
}

static uint32_t read_literal(struct items *items, struct item item, struct data_access *data) {
  return data_access_literal(data, value_number(items, item, "a hash", UINT64_MAX));
}

static struct data_place read_place(struct items *items, struct item item,
                                    struct data_access *data) {
  enum { FILE_NAME, LINE };
  static const char *const keys[] = {"FileName", "Line"};
  struct mapping mapping = MAPPING("a location", keys, 0);
  struct data_place place = {.file = NO_INDEX};
  mapping_enter(items, item, &mapping);
  for (unsigned key; mapping_next(items, &mapping, &key);) {
    if (key == FILE_NAME)
      place.file = data_access_file(data, value_name(items, items_next(items), keys[key]));
    else
      place.line = (uint32_t)value_number(items, items_next(items), keys[key], UINT32_MAX);
  }
  if (place.file == NO_INDEX)
    place.file = data_access_file(data, (struct bytes){(const uint8_t *)"", 0});
  return place;
}

static void read_record(struct items *items, struct item item, struct data_access *data) {
  enum { SYMBOL, HASH, ACCESS_COUNT, LOCATIONS };
  static const char *const keys[] = {"Symbol", "Hash", "AccessCount", "Locations"};
  struct mapping mapping = MAPPING("a sampled record", keys, 1 << ACCESS_COUNT);
  uint32_t sampled = NO_INDEX;
  uint64_t accesses = 0;
  place_list places = {0};
  mapping_enter(items, item, &mapping);
  for (unsigned key; mapping_next(items, &mapping, &key);) {
    item = items_next(items);
    if (key == SYMBOL || key == HASH)
      sampled = key == SYMBOL ? read_symbol(items, item, data) : read_literal(items, item, data);
    else if (key == ACCESS_COUNT)
      accesses = value_number(items, item, keys[key], UINT64_MAX);
    else if (list_enter(items, item, keys[key]))
      while (list_next(items, &item))
        vec_push(&places, read_place(items, item, data));
  }
  if ((mapping.seen >> SYMBOL & 1) == (mapping.seen >> HASH & 1)) {
    items_fail(items, "a sampled record that ends here needs either a Symbol or a Hash");
  } else {
    data_access_count(data, sampled, accesses);
    for (size_t i = 0; i < places.count; i++)
      data_access_place(data, sampled, places.items[i].file, places.items[i].line);
  }
  vec_deinit(&places);
}

void data_access_yaml_read(struct items *items, struct data_access **data) {
  enum { RECORDS, COLD_SYMBOLS, COLD_HASHES };
  static const char *const keys[] = {"SampledRecords", "KnownColdSymbols", "KnownColdStrHashes"};
  struct mapping mapping = MAPPING("DataAccessProfiles", keys, 0);
  struct data_access *found = data_access_create();
  mapping_enter(items, items_next(items), &mapping);
  for (unsigned key; mapping_next(items, &mapping, &key);) {
    if (!list_enter(items, items_next(items), keys[key]))
      continue;
    for (struct item item; list_next(items, &item);) {
      if (key == RECORDS)
        read_record(items, item, found);
      else if (key == COLD_SYMBOLS)
        data_access_mark_cold(found, read_symbol(items, item, found));
      else
        data_access_mark_cold(found, read_literal(items, item, found));
    }
  }
  data_access_absorb(data, found, 1);
}

static void write_record(const struct data_listing *listing, const struct data_item *item,
                         struct output *out) {
  if (item->is_literal) {
    output_printf(out, "    - Hash:            %" PRIu64 "\n", item->id);
  } else {
    output_text(out, "    - Symbol:          ");
    memprof_yaml_write_name(listing->names.items[item->id], out);
  }
  output_printf(out, "      AccessCount:     %" PRIu64 "\n", item->accesses);
  if (item->place_count)
    output_text(out, "      Locations:\n");
  for (size_t i = 0; i < item->place_count; i++) {
    output_text(out, "        - FileName:        ");
    memprof_yaml_write_name(listing->names.items[item->places[i].file], out);
    output_printf(out, "          Line:            %" PRIu32 "\n", item->places[i].line);
  }
}

void data_access_yaml_write_summary(const struct data_listing *listing, struct output *out) {
  output_printf(out,
                "#   Num hot symbols and string literals: %zu\n"
                "#   Num known cold symbols: %zu\n"
                "#   Num known cold string literals: %zu\n",
                listing->sampled.count, listing->cold_symbols.count, listing->cold_literals.count);
}

void data_access_yaml_write(const struct data_listing *listing, struct output *out) {
  output_text(out, "DataAccessProfiles:\n");
  if (listing->sampled.count)
    output_text(out, "  SampledRecords:\n");
  for (size_t i = 0; i < listing->sampled.count; i++)
    write_record(listing, &listing->sampled.items[i], out);
  if (listing->cold_symbols.count)
    output_text(out, "  KnownColdSymbols:\n");
  for (size_t i = 0; i < listing->cold_symbols.count; i++) {
    output_text(out, "    - ");
    memprof_yaml_write_name(listing->cold_symbols.items[i], out);
  }
  if (listing->cold_literals.count)
    output_text(out, "  KnownColdStrHashes:\n");
  for (size_t i = 0; i < listing->cold_literals.count; i++)
    output_printf(out, "    - %" PRIu64 "\n", listing->cold_literals.items[i]);
}
