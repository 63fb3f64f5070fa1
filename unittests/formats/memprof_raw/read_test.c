#include "formats/base/output.h"
#include "formats/memprof_raw/read.h"
#include "unittests/test.h"

enum { PROGRAM_START = 0x1000, PROGRAM_END = 0x2000, LIBC = 0x7000, MAX_ENTRIES = 4 };

struct block_entry {
  uint64_t id;
  struct heap_block block;
  uint64_t cells[2];
};

struct stack_entry {
  uint64_t id;
  uint64_t pcs[MAX_ENTRIES]; /* Leaf first, up to a zero. */
};

/* Entries end at one with id 0. */
struct dump {
  unsigned version;
  struct block_entry blocks[MAX_ENTRIES];
  struct stack_entry stacks[MAX_ENTRIES];
};

static void patch(struct output *out, uint64_t offset, uint64_t value) {
  store_le64((uint8_t *)output_contents(out).data + offset, value);
}

static void write_block(struct output *out, unsigned version, const struct block_entry *entry) {
  static const unsigned field_counts[] = {0, 19, 25, 25, 27, 27};
  output_u64(out, entry->id);
  for (unsigned field = 0; field < field_counts[version]; field++)
    output_bytes(out, &entry->block.values[field], heap_fields[field].width);
  for (size_t i = 0; i < entry->block.values[HEAP_ACCESS_HISTOGRAM_SIZE]; i++)
    output_bytes(out, &entry->cells[i], version == 4 ? 8 : 2);
}

/* Ends a section, and stores where the next starts in the header's word `word`. */
static uint64_t next_section(struct output *out, size_t word) {
  output_align(out, 8);
  patch(out, word * 8, output_offset(out));
  return output_offset(out);
}

static void write_dump(struct output *out, const struct dump *dump) {
  output_open_memory(out);
  const uint64_t head[] = {RAW_MAGIC, dump->version, 0, 48, 0, 0, 1, PROGRAM_START, PROGRAM_END, 0};
  output_bytes(out, head, sizeof head);
  size_t id_size = dump->version < 3 ? 32 : 40;
  memset(output_extend(out, id_size), 0, id_size);

  uint64_t start = next_section(out, 4);
  output_u64(out, 0);
  for (size_t i = 0; i < MAX_ENTRIES && dump->blocks[i].id; i++) {
    patch(out, start, i + 1);
    write_block(out, dump->version, &dump->blocks[i]);
  }
  start = next_section(out, 5);
  output_u64(out, 0);
  for (size_t i = 0; i < MAX_ENTRIES && dump->stacks[i].id; i++) {
    size_t depth = 0;
    while (depth < MAX_ENTRIES && dump->stacks[i].pcs[depth])
      depth++;
    patch(out, start, i + 1);
    output_u64(out, dump->stacks[i].id);
    output_u64(out, depth);
    output_bytes(out, dump->stacks[i].pcs, depth * 8);
  }
  next_section(out, 2);
}

struct result {
  struct code_table code;
  struct heap_profile profile;
  uint64_t cut_stacks;
};

static struct error *note_dump(void *context, const struct raw_dump *dump) {
  ((struct result *)context)->cut_stacks += dump->cut_stack_count;
  return NULL;
}

static uint32_t locate(void *context, uint64_t runtime_addr) {
  return code_table_address(&((struct result *)context)->code, NO_INDEX, runtime_addr);
}

static struct error *read_bytes(struct bytes bytes, struct result *result) {
  *result = (struct result){0};
  heap_profile_init(&result->profile, &result->code, HEAP_SCHEMA_FULL, true);
  struct stream *stream = stream_from_bytes(bytes);
  struct raw_visitor visitor = {note_dump, locate, note_dump, result};
  struct error *err = raw_read(stream, &visitor, 1, &result->profile);
  stream_close(stream);
  return err;
}

static struct error *read_dump(const struct dump *dump, struct result *result) {
  struct output out;
  write_dump(&out, dump);
  struct error *err = read_bytes(output_contents(&out), result);
  output_discard(&out);
  return err;
}

static void result_deinit(struct result *result) {
  heap_profile_deinit(&result->profile);
  code_table_deinit(&result->code);
}

static uint64_t leaf_of(const struct result *result, size_t context) {
  struct stack stack = heap_context_stack(&result->profile.contexts, context);
  return result->code.locations.items[stack.locations[stack.depth - 1]].addr;
}

TEST(raw_fields_are_read_in_every_version) {
  for (unsigned version = 2; version <= 5; version++) {
    struct dump dump = {version, {{.id = 9}}, {{9, {0x1001, 0x1002, LIBC}}}};
    for (unsigned field = 0; field < HEAP_ACCESS_HISTOGRAM_SIZE; field++)
      dump.blocks[0].block.values[field] = 100 + field;
    dump.blocks[0].block.values[HEAP_ACCESS_HISTOGRAM] = 0xdead;
    struct result result;
    assert_ok(read_dump(&dump, &result));
    for (unsigned field = 0; field < HEAP_FIELD_COUNT; field++)
      ck_assert_uint_eq(heap_context_value(&result.profile.contexts, 0, field),
                        field < HEAP_ACCESS_HISTOGRAM_SIZE ? 100 + field : 0);
    ck_assert_uint_eq(leaf_of(&result, 0), 0x1001);
    result_deinit(&result);
  }
}

TEST(raw_version_1_gets_the_densities_of_its_average_allocation) {
  struct dump dump = {1, {{.id = 9}}, {{9, {0x1001}}}};
  dump.blocks[0].block = (struct heap_block){{[HEAP_ALLOC_COUNT] = 2,
                                              [HEAP_TOTAL_ACCESS_COUNT] = 600,
                                              [HEAP_TOTAL_SIZE] = 200,
                                              [HEAP_TOTAL_LIFETIME] = 1000}};
  struct result result;
  assert_ok(read_dump(&dump, &result));
  const struct heap_contexts *contexts = &result.profile.contexts;
  ck_assert_uint_eq(heap_context_value(contexts, 0, HEAP_TOTAL_ACCESS_DENSITY), 600);
  ck_assert_uint_eq(heap_context_value(contexts, 0, HEAP_TOTAL_LIFETIME_ACCESS_DENSITY), 1200);
  result_deinit(&result);
}

TEST(raw_histogram_cells_are_scaled_in_version_5_only) {
  for (unsigned version = 4; version <= 5; version++) {
    struct dump dump = {version,
                        {{7, {{[HEAP_ACCESS_HISTOGRAM_SIZE] = 2}}, {0x2801, 5}}, {.id = 8}},
                        {{7, {0x1001}}, {8, {0x1002}}}};
    struct result result;
    assert_ok(read_dump(&dump, &result));
    struct heap_histogram histogram = result.profile.contexts.histograms.items[0];
    ck_assert_uint_eq(histogram.count, 2);
    ck_assert_uint_eq(histogram.cells[0], version == 4 ? 0x2801 : 8196);
    ck_assert_uint_eq(leaf_of(&result, 1), 0x1002);
    result_deinit(&result);
  }
}

TEST(raw_blocks_find_their_stacks_in_any_order) {
  struct dump dump = {5,
                      {{.id = 1}, {.id = 2}, {.id = 3}, {.id = 1}},
                      {{1, {0x1001}}, {4, {0x1004}}, {3, {0x1003}}, {2, {0x1002}}}};
  struct result result;
  assert_ok(read_dump(&dump, &result));
  for (size_t i = 0; i < MAX_ENTRIES; i++)
    ck_assert_uint_eq(leaf_of(&result, i), 0x1000 + dump.blocks[i].id);
  result_deinit(&result);

  dump.stacks[3].id = 5;
  assert_error(read_dump(&dump, &result), "stack 2 is missing");
  result_deinit(&result);
}

TEST(raw_stacks_count_as_cut_if_the_deepest_end_inside_the_program) {
  struct dump dump = {
      5,
      {{.id = 1}, {.id = 2}, {.id = 3}},
      {{1, {0x1001, LIBC}}, {2, {0x1001, 0x1002, LIBC}}, {3, {0x1002, 0x1002, LIBC}}}};
  for (uint64_t expected = 0; expected <= 1; expected++) {
    struct result result;
    assert_ok(read_dump(&dump, &result));
    ck_assert_uint_eq(result.cut_stacks, expected);
    result_deinit(&result);
    dump.stacks[2].pcs[2] = 0x1003;
  }
}

TEST(raw_file_cut_anywhere_is_refused) {
  struct output out;
  write_dump(&out, &(struct dump){5, {{.id = 1}}, {{1, {0x1001, LIBC}}}});
  for (size_t size = 0; size < output_offset(&out); size++) {
    struct result result;
    assert_error(read_bytes((struct bytes){output_contents(&out).data, size}, &result),
                 "cut short");
    result_deinit(&result);
  }
  output_discard(&out);
}

TEST(raw_sizes_and_counts_are_checked) {
  static const struct {
    uint64_t offset, value;
    const char *message;
  } damages[] = {
      {8, 6, "raw version 6"},          {16, 0, "has 0 bytes"},
      {40, 1 << 30, "sections at"},     {48, UINT64_MAX, "room for only 1"},
      {80, 33, "build id of 33 bytes"}, {120, 2, "room for only 1"},
      {296, 3, "needs 24 bytes"},       {296, UINT64_C(1) << 61, "the limit is 65535"},
  };
  for (size_t i = 0; i < COUNT_OF(damages); i++) {
    struct output out;
    write_dump(&out, &(struct dump){5, {{.id = 1}}, {{1, {0x1001, LIBC}}}});
    patch(&out, damages[i].offset, damages[i].value);
    struct result result;
    assert_error(read_bytes(output_contents(&out), &result), damages[i].message);
    result_deinit(&result);
    output_discard(&out);
  }
}
