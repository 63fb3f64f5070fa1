/* The distinct frames of a reduced profile, numbered for a writer. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/code_table.h"

enum { INDEXED_FRAME_SIZE = 17 };

/* The frames of one location, innermost first. */
struct frame_run {
  const uint32_t *numbers;
  uint32_t count;
};

struct frame_table {
  VEC(const struct frame *) frames; /* By number. */
  struct frame_run *runs;           /* By location. */
  struct arena arena;
};

void frame_table_init(struct frame_table *table, const struct code_table *code);
void frame_table_deinit(struct frame_table *table);
void frame_table_write_frame(const struct frame_table *table, size_t number, struct output *out);

/* Writes the number of each frame of `stack`, leaf first, in 64 bits. */
void frame_table_write_ids(const struct frame_table *table, struct stack stack, struct output *out);
