#include "formats/memprof_yaml/read.h"

#include "formats/base/output.h"
#include "unittests/test.h"

#define FRAME "    - { Function: 0x1, LineOffset: 2, Column: 3, IsInlineFrame: false }\n"
#define BEFORE_STACK "HeapProfileRecords:\n- GUID: 0x1\n  AllocSites:\n  - Callstack:"
#define BLOCK "    MemInfoBlock: { AllocCount: 1 }\n"

struct piece {
  const char *text;
  size_t repeats;
};

/* Reads the pieces up to one without text, and gives the depth of the first context. */
static struct error *read_pieces(const struct piece *pieces, uint32_t *depth) {
  struct output text;
  output_open_memory(&text);
  for (; pieces->text; pieces++)
    for (size_t i = 0; i < pieces->repeats; i++)
      output_text(&text, pieces->text);
  struct code_table code = {0};
  struct heap_profile profile;
  heap_profile_init(&profile, &code, HEAP_SCHEMA_CLANG, false);
  struct stream *stream = stream_from_bytes(output_contents(&text));
  struct error *err = memprof_yaml_read(stream, &profile);
  *depth = profile.contexts.list.count ? profile.contexts.list.items->depth : 0;
  stream_close(stream);
  heap_profile_deinit(&profile);
  code_table_deinit(&code);
  output_discard(&text);
  return err;
}

#define READ(depth, ...) read_pieces((struct piece[]){__VA_ARGS__, {0}}, depth)

static bool recognizes(const char *text) {
  return memprof_yaml_recognize((struct bytes){(const uint8_t *)text, strlen(text)});
}

TEST(a_profile_is_known_by_its_first_line_of_content) {
  ck_assert(recognizes("---\n"));
  ck_assert(recognizes("\xef\xbb\xbf\r\n  # note\r\nHeapProfileRecords:"));
  ck_assert(recognizes("{\n  \"DataAccessProfiles\": {"));
  ck_assert(!recognizes("# ---\nname: HeapProfileRecords\n"));
  ck_assert(!recognizes("--"));
  ck_assert(!recognizes("\xff\xfe"));
}

TEST(printed_and_retyped_frames_make_one_stack) {
  uint32_t depth;
  assert_ok(
      READ(&depth, {BEFORE_STACK "\n", 1}, {FRAME, 10000},
           {"    - {Function: 0x1, Column: 3,\n       LineOffset: 2, IsInlineFrame: no}\n", 2},
           {FRAME, 3}, {BLOCK, 1}));
  ck_assert_uint_eq(depth, 10005);
}

TEST(a_frame_line_with_too_large_a_number_is_not_wrapped_around) {
  uint32_t depth;
  assert_error(
      READ(
          &depth, {BEFORE_STACK "\n" FRAME FRAME, 1},
          {"    - { Function: 0x1, LineOffset: 2, Column: 4294967299, IsInlineFrame: false }\n", 1},
          {BLOCK, 1}),
      "line 7: Column must be");
}

TEST(frame_lines_inside_a_string_are_not_taken_for_a_stack) {
  uint32_t depth;
  const char *string = "DataAccessProfiles:\n  KnownColdSymbols:\n  - |\n" FRAME;
  assert_error(READ(&depth, {string, 1}), "inside a string");
  assert_error(READ(&depth, {string, 1}, {BEFORE_STACK "\n" FRAME BLOCK, 1}), "misplaced");
  assert_error(READ(&depth, {BEFORE_STACK "\n    - !profconv-frames 0\n" BLOCK, 1}), "misplaced");
}

TEST(deep_nesting_is_refused_at_once) {
  uint32_t depth;
  assert_error(READ(&depth, {"HeapProfileRecords: ", 1}, {"[", 1000000}), "must be a mapping");
  assert_error(READ(&depth, {"HeapProfileRecords:\n", 1}, {"- ", 1000000}), "must be a mapping");
}

TEST(aliases_cannot_expand_without_bound) {
  uint32_t depth;
  assert_error(READ(&depth, {"HeapProfileRecords:\n- &r\n  GUID: 0x1\n  AllocSites:\n  - &s\n", 1},
                    {"    Callstack:\n", 1}, {FRAME, 1000}, {BLOCK, 1}, {"  - *s\n", 1000},
                    {"- *r\n", 1000}),
               "aliases expand");
  assert_error(READ(&depth, {"HeapProfileRecords: &all [ *all ]", 1}), "no finished node");
}
