#include "formats/memprof_raw/blocks.h"

enum { MANTISSA_BITS = 12 };

struct layout {
  unsigned version;
  uint8_t offsets[HEAP_FIELD_COUNT]; /* From the start of an entry, where the stack id is. */
  size_t size;
};

static unsigned stored_field_count(unsigned version) {
  if (version == 1)
    return HEAP_TOTAL_ACCESS_DENSITY;
  return version < 4 ? HEAP_ACCESS_HISTOGRAM_SIZE : HEAP_FIELD_COUNT;
}

static struct layout layout_of(unsigned version) {
  struct layout layout = {.version = version, .size = sizeof(uint64_t)};
  for (unsigned field = 0; field < stored_field_count(version); field++) {
    layout.offsets[field] = (uint8_t)layout.size;
    layout.size += heap_fields[field].width;
  }
  return layout;
}

heap_schema raw_schema(unsigned version) {
  return version < 4 ? HEAP_SCHEMA_NO_HISTOGRAM : HEAP_SCHEMA_FULL;
}

size_t raw_block_entry_size(unsigned version) {
  return layout_of(version).size;
}

static inline uint64_t load_field(const struct layout *layout, const uint8_t *entry,
                                  enum heap_field field) {
  /* AccessHistogram is a pointer of the profiled process. */
  if (!layout->offsets[field] || field == HEAP_ACCESS_HISTOGRAM)
    return 0;
  const uint8_t *bytes = entry + layout->offsets[field];
  return heap_fields[field].width == sizeof(uint32_t) ? load_le32(bytes) : load_le64(bytes);
}

static uint64_t multiply_divide(uint64_t value, uint64_t factor, uint64_t divisor) {
  return (uint64_t)MIN((uint128)value * factor / MAX(divisor, 1), UINT64_MAX);
}

/* Sets a total, a minimum and a maximum, which are neighbours, from an average. */
static void set_from_average(uint64_t *total, uint64_t average, uint64_t count) {
  total[0] = multiply_saturating(average, count);
  total[1] = total[2] = MIN(average, UINT32_MAX);
}

/* Version 1 has no densities, and clang would read zeros as cold: take those of the average
 * allocation. Its runtime also computes two maxima as minima, and leaves DataTypeId unset. */
static void repair_version_1(uint64_t *values) {
  uint64_t count = values[HEAP_ALLOC_COUNT];
  uint64_t density =
      multiply_divide(values[HEAP_TOTAL_ACCESS_COUNT], HEAP_DENSITY_SCALE, values[HEAP_TOTAL_SIZE]);
  uint64_t lifetime = multiply_divide(values[HEAP_TOTAL_LIFETIME], 1, count);
  set_from_average(&values[HEAP_TOTAL_ACCESS_DENSITY], density, count);
  set_from_average(&values[HEAP_TOTAL_LIFETIME_ACCESS_DENSITY],
                   multiply_divide(density, HEAP_TICKS_PER_SECOND, lifetime), count);
  values[HEAP_MAX_ACCESS_COUNT] = MAX(values[HEAP_MAX_ACCESS_COUNT],
                                      multiply_divide(values[HEAP_TOTAL_ACCESS_COUNT], 1, count));
  values[HEAP_MAX_SIZE] =
      MAX(values[HEAP_MAX_SIZE], multiply_divide(values[HEAP_TOTAL_SIZE], 1, count));
  values[HEAP_DATA_TYPE_ID] = 0;
}

static void add_version_1_block(const struct layout *layout, const uint8_t *entry,
                                struct heap_contexts *contexts) {
  struct heap_block block;
  for (unsigned field = 0; field < HEAP_FIELD_COUNT; field++)
    block.values[field] = load_field(layout, entry, field);
  repair_version_1(block.values);
  heap_contexts_add(contexts, (struct stack){0}, &block, HEAP_SCHEMA_FULL);
}

/* Version 5 stores a cell as a 12-bit mantissa below a 4-bit exponent. */
static uint64_t load_cell(unsigned version, const uint8_t *bytes) {
  if (version == 4)
    return load_le64(bytes);
  uint64_t cell = load_le16(bytes);
  return (cell & ((1U << MANTISSA_BITS) - 1)) << (cell >> MANTISSA_BITS);
}

static void read_histogram(struct raw_section *section, unsigned version, uint32_t count,
                           struct heap_contexts *contexts) {
  enum { CELLS_AT_ONCE = 4096 };
  size_t cell_size = version == 4 ? sizeof(uint64_t) : sizeof(uint16_t);
  VEC(uint64_t) cells = {0};
  for (uint64_t done = 0; done < count; done += CELLS_AT_ONCE) {
    size_t batch = MIN(count - done, CELLS_AT_ONCE);
    const uint8_t *bytes = raw_section_take(section, batch * cell_size);
    if (!bytes)
      break;
    for (size_t i = 0; contexts->keeps_histograms && i < batch; i++)
      vec_push(&cells, load_cell(version, bytes + (i * cell_size)));
  }
  if (contexts->keeps_histograms)
    contexts->histograms.items[contexts->list.count - 1] =
        (struct heap_histogram){cells.items, (uint32_t)cells.count};
  else
    vec_deinit(&cells);
}

void raw_read_blocks(struct raw_section *section, unsigned version, uint64_t count,
                     struct heap_contexts *contexts, stack_id_list *ids) {
  const struct layout layout = layout_of(version);
  for (uint64_t i = 0; i < count; i++) {
    const uint8_t *entry = raw_section_take(section, layout.size);
    if (!entry)
      return;
    vec_push(ids, load_le64(entry));
    if (version == 1) {
      add_version_1_block(&layout, entry, contexts);
      continue;
    }
    uint64_t *values = heap_contexts_extend(contexts);
    for (unsigned slot = 0; slot < contexts->field_count; slot++)
      values[slot] = load_field(&layout, entry, contexts->fields[slot]);
    uint64_t cell_count = load_field(&layout, entry, HEAP_ACCESS_HISTOGRAM_SIZE);
    if (cell_count)
      read_histogram(section, version, (uint32_t)cell_count, contexts);
  }
}
