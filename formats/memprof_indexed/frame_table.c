#include "formats/memprof_indexed/frame_table.h"

void frame_table_init(struct frame_table *table, const struct code_table *code) {
  *table = (struct frame_table){0};
  table->runs = arena_array(&table->arena, code->locations.count, sizeof *table->runs);
  struct interner distinct = {0};
  for (size_t i = 0; i < code->locations.count; i++) {
    const struct location *location = &code->locations.items[i];
    uint32_t *numbers = arena_array(&table->arena, location->frame_count, sizeof *numbers);
    for (uint32_t k = 0; k < location->frame_count; k++) {
      const struct frame *frame = &location->frames[k];
      uint64_t key[] = {frame->guid, frame_position(frame)};
      numbers[k] = interner_add(&distinct, key, sizeof key);
      if (numbers[k] == table->frames.count)
        vec_push(&table->frames, frame);
    }
    table->runs[i] = (struct frame_run){numbers, location->frame_count};
  }
  interner_deinit(&distinct);
}

void frame_table_deinit(struct frame_table *table) {
  vec_deinit(&table->frames);
  arena_deinit(&table->arena);
}

void frame_table_write_frame(const struct frame_table *table, size_t number, struct output *out) {
  const struct frame *frame = table->frames.items[number];
  output_u64(out, frame->guid);
  output_u32(out, frame->line_offset);
  output_u32(out, frame->column);
  output_u8(out, frame->is_inline);
}

void frame_table_write_ids(const struct frame_table *table, struct stack stack,
                           struct output *out) {
  for (uint32_t i = stack.depth; i--;) {
    struct frame_run run = table->runs[stack.locations[i]];
    for (uint32_t k = 0; k < run.count; k++)
      output_u64(out, run.numbers[k]);
  }
}
