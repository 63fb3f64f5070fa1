#include "formats/model/record_intake.h"

#include "unittests/test.h"

enum { LEAF = 10, HOST, CALLER };

struct fixture {
  struct code_table code;
  struct heap_profile profile;
  struct record_intake *intake;
};

static void set_up(struct fixture *f) {
  *f = (struct fixture){0};
  heap_profile_init(&f->profile, &f->code, HEAP_SCHEMA_CLANG, false);
  f->intake = record_intake_create(&f->profile);
}

static void tear_down(struct fixture *f) {
  record_intake_destroy(f->intake);
  heap_profile_deinit(&f->profile);
  code_table_deinit(&f->code);
}

static uint32_t frame(struct fixture *f, uint64_t guid, bool is_inline) {
  return record_intake_frame(f->intake, guid, 1, 1, is_inline);
}

static struct error *list(struct fixture *f, uint64_t guid, struct frame_list frames,
                          uint64_t size) {
  struct heap_block block = {.values = {[HEAP_ALLOC_COUNT] = 1, [HEAP_TOTAL_SIZE] = size}};
  return record_intake_alloc_site(f->intake, guid, frames, &block, HEAP_SCHEMA_CLANG);
}

static uint64_t total_size(const struct fixture *f) {
  uint64_t total = 0;
  for (size_t i = 0; i < f->profile.contexts.list.count; i++)
    total += heap_context_value(&f->profile.contexts, i, HEAP_TOTAL_SIZE);
  return total;
}

static const struct location *location_at(const struct fixture *f, uint32_t depth) {
  return &f->code.locations.items[heap_context_stack(&f->profile.contexts, 0).locations[depth]];
}

TEST(a_stack_is_cut_after_each_frame_that_is_not_inlined) {
  struct fixture f;
  set_up(&f);
  uint32_t frames[] = {frame(&f, LEAF, true), frame(&f, HOST, false), frame(&f, HOST, false),
                       frame(&f, CALLER, true)};
  assert_ok(list(&f, LEAF, (struct frame_list){frames, 4}, 8));
  ck_assert_uint_eq(heap_context_stack(&f.profile.contexts, 0).depth, 3);
  ck_assert_uint_eq(location_at(&f, 0)->frames[0].guid, CALLER);
  ck_assert_uint_eq(location_at(&f, 1)->frame_count, 1);
  ck_assert_uint_eq(location_at(&f, 2)->frame_count, 2);
  ck_assert_uint_eq(location_at(&f, 2)->frames[0].guid, LEAF);
  tear_down(&f);
}

TEST(frames_that_differ_above_16_bits_of_line_offset_are_one) {
  struct fixture f;
  set_up(&f);
  uint32_t above = record_intake_frame(f.intake, LEAF, (uint32_t)-10, 0, false);
  ck_assert_uint_eq(above, record_intake_frame(f.intake, LEAF, 0x10000 - 10, 0, false));
  ck_assert_uint_ne(above, record_intake_frame(f.intake, LEAF, 10, 0, false));
  tear_down(&f);
}

TEST(only_the_first_record_to_list_a_stack_counts_until_the_profile_ends) {
  struct fixture f;
  set_up(&f);
  uint32_t frames[] = {frame(&f, LEAF, true), frame(&f, HOST, false)};
  struct frame_list stack = {frames, 2};
  assert_ok(list(&f, HOST, stack, 1));
  assert_ok(list(&f, LEAF, stack, 10));
  assert_ok(list(&f, HOST, stack, 1));
  ck_assert_uint_eq(total_size(&f), 2);
  record_intake_end_profile(f.intake);
  assert_ok(list(&f, LEAF, stack, 10));
  ck_assert_uint_eq(total_size(&f), 12);
  tear_down(&f);
}

TEST(copies_for_a_function_inlined_into_itself_count_once) {
  struct fixture f;
  set_up(&f);
  uint32_t frames[] = {frame(&f, HOST, true), frame(&f, LEAF, true), frame(&f, HOST, false)};
  const uint64_t sizes[] = {1, 10, 1, 10, 10, 10, 100};
  for (size_t i = 0; i < COUNT_OF(sizes); i++)
    assert_ok(list(&f, HOST, (struct frame_list){frames, 3}, sizes[i]));
  ck_assert_uint_eq(total_size(&f), 121);
  tear_down(&f);
}

TEST(a_function_outside_the_leaf_chain_owns_its_entry) {
  struct fixture f;
  set_up(&f);
  uint32_t frames[] = {frame(&f, LEAF, false), frame(&f, CALLER, false)};
  assert_ok(list(&f, CALLER, (struct frame_list){frames, 2}, 1));
  assert_ok(list(&f, LEAF, (struct frame_list){frames, 2}, 10));
  ck_assert_uint_eq(total_size(&f), 11);
  ck_assert(location_is_owner(location_at(&f, 2)));
  ck_assert_uint_eq(location_at(&f, 2)->addr, CALLER);
  tear_down(&f);
}

TEST(empty_and_overlong_stacks_are_refused) {
  struct fixture f;
  set_up(&f);
  size_t count = STACK_MAX_DEPTH + 1;
  uint32_t *frames = memory_array(count, sizeof *frames);
  for (int is_inline = 0; is_inline <= 1; is_inline++) {
    for (size_t i = 0; i < count; i++)
      frames[i] = frame(&f, LEAF, is_inline);
    assert_ok(list(&f, LEAF, (struct frame_list){frames, count - 1}, 1));
    assert_error(list(&f, LEAF, (struct frame_list){frames, count}, 1), "limit of 65535");
  }
  assert_error(record_intake_call_site(f.intake, LEAF, (struct frame_list){frames, count}, NULL, 0),
               "limit of 65535");
  assert_error(list(&f, LEAF, (struct frame_list){0}, 1), "no frames");
  assert_error(record_intake_call_site(f.intake, LEAF, (struct frame_list){0}, NULL, 0),
               "no frames");
  free(frames);
  tear_down(&f);
}
