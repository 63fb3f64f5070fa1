#include "formats/memprof_indexed/read.h"

#include "formats/memprof_indexed/container.h"
#include "unittests/test.h"

enum { FRAME_COUNT = 10, GUID = 1 };

/* A section 3 with one record. Frame i has column i, and each block is just an AllocCount of 1. */
struct sketch {
  const int32_t *cells;
  size_t cell_count;
  const uint32_t *positions;
  size_t position_count;
};

#define SKETCH(cells, positions)                                                                   \
  ((struct sketch){cells, COUNT_OF(cells), positions, COUNT_OF(positions)})

static void write_words(struct output *out, const uint64_t *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    output_u64(out, words[i]);
}

static void write_sketch(struct sketch sketch, struct output *out) {
  const struct container container = {.version = 12};
  uint64_t start = container_head_size(&container);
  uint64_t radix = start + (6 * sizeof(uint64_t)) + (FRAME_COUNT * UINT64_C(17));
  uint64_t payload = radix + (sketch.cell_count * sizeof(int32_t));
  uint64_t record_size = (2 + sketch.position_count) * sizeof(uint64_t);
  uint64_t table = roundup(payload + 2 + (4 * sizeof(uint64_t)) + record_size, sizeof(uint64_t));

  output_open_memory(out);
  container_write_head(&container, table + (3 * sizeof(uint64_t)) - start, out);
  write_words(out, (uint64_t[]){3, radix, payload, table, 1, HEAP_ALLOC_COUNT + 1}, 6);
  for (uint32_t i = 0; i < FRAME_COUNT; i++) {
    output_u64(out, GUID);
    output_u32(out, 0);
    output_u32(out, i);
    output_u8(out, false);
  }
  for (size_t i = 0; i < sketch.cell_count; i++)
    output_u32(out, (uint32_t)sketch.cells[i]);
  output_u16(out, 1);
  write_words(out, (uint64_t[]){GUID, 8, record_size, GUID, sketch.position_count}, 5);
  for (size_t i = 0; i < sketch.position_count; i++) {
    output_u32(out, sketch.positions[i]);
    output_u32(out, 1);
  }
  output_u64(out, 0);
  output_align(out, 8);
  write_words(out, (uint64_t[]){1, 1, payload}, 3);
  container_write_tail(&container, out);
}

/* Gives the columns of each stack from the leaf, with a space after each stack, if `text` is set.
 */
static struct error *read_file(struct bytes file, char *text) {
  struct code_table code = {0};
  struct heap_profile profile;
  heap_profile_init(&profile, &code, HEAP_SCHEMA_CLANG, false);
  /* A block of its own, so that a sanitizer sees any read past the end. */
  uint8_t *copy = memory_copy(file.data, file.size, 1);
  struct error *err = indexed_read((struct bytes){copy, file.size}, &profile, NULL);
  for (size_t i = 0; text && i < profile.contexts.list.count; i++) {
    struct stack stack = heap_context_stack(&profile.contexts, i);
    while (stack.depth--)
      *text++ = (char)('0' + code.locations.items[stack.locations[stack.depth]].frames->column);
    *text++ = ' ';
  }
  free(copy);
  heap_profile_deinit(&profile);
  code_table_deinit(&code);
  return err;
}

static struct error *read_sketch(struct sketch sketch, char *text) {
  struct output out;
  write_sketch(sketch, &out);
  struct error *err = read_file(output_contents(&out), text);
  output_discard(&out);
  return err;
}

static const int32_t shared_roots[] = {3, 7, -3, 3, 5, 8, 9};
static const uint32_t both_stacks[] = {0, 3};
static const uint32_t first_stack[] = {0};

TEST(a_jump_leads_to_the_root_end_of_another_stack) {
  char text[16] = "";
  assert_ok(read_sketch(SKETCH(shared_roots, both_stacks), text));
  ck_assert_str_eq(text, "789 589 ");
}

TEST(stacks_that_leave_the_arrays_are_refused) {
  const int32_t damaged[][4] = {{2, 1, FRAME_COUNT, 0}, {2, 1, -2, 0}, {2, -1, -1, 0},
                                {2, 1, INT32_MIN, 0},   {3, -2, 0, 1}, {INT32_MAX, 1, 2, 3},
                                {-1, 1, 2, 3},          {4, 1, 2, 3}};
  for (size_t i = 0; i < COUNT_OF(damaged); i++)
    assert_error(read_sketch(SKETCH(damaged[i], first_stack), NULL), "frame that is not there");
  const uint32_t outside[] = {COUNT_OF(shared_roots)};
  assert_error(read_sketch(SKETCH(shared_roots, outside), NULL), "damaged near offset");
}

TEST(a_small_file_cannot_expand_without_bound) {
  enum { DEPTH = 20000, ENTRIES = 5000 };
  int32_t *cells = memory_zeroed(DEPTH + 1, sizeof *cells);
  uint32_t *positions = memory_zeroed(ENTRIES, sizeof *positions);
  cells[0] = DEPTH;
  assert_ok(read_sketch((struct sketch){cells, DEPTH + 1, positions, 10}, NULL));
  assert_error(read_sketch((struct sketch){cells, DEPTH + 1, positions, ENTRIES}, NULL),
               "expand beyond the limit");
  free(positions);
  free(cells);
}

TEST(a_file_cut_anywhere_is_refused) {
  struct output out;
  write_sketch(SKETCH(shared_roots, both_stacks), &out);
  struct bytes file = output_contents(&out);
  while (file.size-- > sizeof(uint64_t))
    assert_error(read_file(file, NULL), "create the profile again");
  output_discard(&out);
}

/* Reads the good file with `value` in the word at `offset`, which counts from the end if negative.
 */
static struct error *read_with_word(long offset, uint64_t value) {
  struct output out;
  write_sketch(SKETCH(shared_roots, both_stacks), &out);
  struct bytes file = output_contents(&out);
  store_le64((uint8_t *)file.data + (offset < 0 ? file.size : 0) + offset, value);
  struct error *err = read_file(file, NULL);
  output_discard(&out);
  return err;
}

TEST(unknown_versions_and_fields_are_named) {
  long section = (long)container_head_size(&(struct container){.version = 12});
  assert_error(read_with_word(8, 7), "version 7 is too old");
  assert_error(read_with_word(8, 15), "version 15, but only 8 to 14");
  assert_error(read_with_word(8, 12), "neither MemProf data nor counters");
  assert_error(read_with_word(section, 5), "version 5, but only 0 to 4");
  assert_error(read_with_word(section + 40, 28), "field 28");
}

TEST(a_wrong_count_of_records_loses_none_unsaid) {
  assert_ok(read_with_word(-32, 1));
  assert_error(read_with_word(-32, 0), "record table is damaged");
  assert_error(read_with_word(-32, 2), "record table is damaged");
}
