#include "symbolize/dwarf/lines.h"

#include <dwarf.h>

struct line_checkpoint {
  struct line_row row;
  size_t next_pos; /* In the program, just past the opcode that gave the row. */
};

struct line_sequence {
  size_t first_checkpoint, checkpoint_count;
};

enum line_event { LINE_ROW, LINE_SEQUENCE_END, LINE_PROGRAM_END };

static const struct line_row initial_row = {.file = 1, .line = 1};

static inline bool run_extended(struct cursor *c, struct line_row *row) {
  uint64_t length = cursor_uleb(c);
  struct cursor operands = cursor_split(c, length);
  uint8_t opcode = cursor_u8(&operands);
  if (opcode == DW_LNE_set_discriminator)
    row->discriminator = (uint32_t)cursor_uleb(&operands);
  else if (opcode == DW_LNE_set_address && length - 1 <= sizeof(uint64_t))
    row->addr = cursor_uint(&operands, (unsigned)length - 1);
  return opcode == DW_LNE_end_sequence;
}

/* Runs the program up to its next row. */
static inline __attribute__((always_inline)) enum line_event
next_row(const struct line_header *header, struct cursor *c, struct line_row *row) {
  uint64_t unit_size = header->minimum_instruction_length;
  row->discriminator = 0;
  while (cursor_left(c)) {
    uint8_t opcode = cursor_u8(c);
    if (opcode >= header->opcode_base) {
      row->addr += header->special[opcode].instructions * unit_size;
      row->line += header->special[opcode].lines;
      return LINE_ROW;
    }
    switch (opcode) {
    case 0:
      if (run_extended(c, row))
        return LINE_SEQUENCE_END;
      break;
    case DW_LNS_copy:
      return LINE_ROW;
    case DW_LNS_advance_pc:
      row->addr += cursor_uleb(c) * unit_size;
      break;
    case DW_LNS_advance_line:
      row->line += (uint32_t)cursor_sleb(c);
      break;
    case DW_LNS_set_file:
      row->file = (uint32_t)cursor_uleb(c);
      break;
    case DW_LNS_set_column:
      row->column = (uint32_t)cursor_uleb(c);
      break;
    case DW_LNS_negate_stmt:
    case DW_LNS_set_prologue_end:
    case DW_LNS_set_epilogue_begin:
      break;
    case DW_LNS_const_add_pc:
      row->addr += header->special[UINT8_MAX].instructions * unit_size;
      break;
    case DW_LNS_fixed_advance_pc:
      row->addr += cursor_u16(c);
      break;
    default:
      for (unsigned i = 0; i < header->standard_opcode_lengths[opcode - 1] && !c->failed; i++)
        cursor_uleb(c);
    }
  }
  return LINE_PROGRAM_END;
}

struct table_builder {
  const struct line_skimmer *skimmer;
  VEC(struct line_checkpoint) checkpoints;
  VEC(struct line_sequence) sequences;
  keyed_list by_end;
};

/* Runs one sequence, and keeps it if its code is live. False at the end of the program. */
static bool add_sequence(const struct dwarf_reader *reader, const struct line_header *header,
                         struct cursor *program, struct table_builder *builder) {
  struct cursor c = *program;
  struct line_row row = initial_row;
  size_t first = builder->checkpoints.count;
  enum line_event event;
  /* The first row after skimming may lack its discriminator, so it cannot be a checkpoint. */
  for (bool is_exact = true; (event = next_row(header, &c, &row)) == LINE_ROW;
       is_exact = !is_exact) {
    if (!is_exact)
      continue;
    vec_push(&builder->checkpoints, (struct line_checkpoint){row, c.pos});
    line_skim(builder->skimmer, &c, &row);
  }
  *program = c;

  size_t count = builder->checkpoints.count - first;
  if (event == LINE_SEQUENCE_END && count &&
      reader_is_live(reader, builder->checkpoints.items[first].row.addr, row.addr)) {
    vec_push(&builder->by_end, (struct keyed){row.addr, builder->sequences.count});
    vec_push(&builder->sequences, (struct line_sequence){first, count});
  } else {
    builder->checkpoints.count = first;
  }
  return event == LINE_SEQUENCE_END;
}

bool line_table_build(struct dwarf_reader *reader, struct dwarf_unit *unit, struct arena *arena,
                      struct line_table *table) {
  const struct line_header *header = unit_line_header(reader, unit);
  if (!header || !reader_spend(reader, cursor_left(&header->program)))
    return false;
  struct cursor program = header->program;
  *table = (struct line_table){.header = header};
  if (!cursor_left(&program)) /* The header may be empty too, and describe no encoding. */
    return true;
  struct table_builder builder = {.skimmer = line_skimmer_get(reader, header)};
  while (add_sequence(reader, header, &program, &builder)) {
  }
  keyed_sort(builder.by_end.items, builder.by_end.count);
  *table = (struct line_table){.header = header,
                               .checkpoints = arena_copy_vec(arena, &builder.checkpoints),
                               .sequences = arena_copy_vec(arena, &builder.sequences),
                               .by_end = arena_copy_vec(arena, &builder.by_end),
                               .sequence_count = builder.sequences.count};
  vec_deinit(&builder.checkpoints);
  vec_deinit(&builder.sequences);
  vec_deinit(&builder.by_end);
  return !program.failed || reader_fail(reader, "a line program that cannot be decoded");
}

static const struct line_sequence *sequence_at(const struct line_table *table, size_t position) {
  return &table->sequences[table->by_end[position].value];
}

struct line_row line_table_first_row(const struct line_table *table, uint32_t position) {
  return table->checkpoints[sequence_at(table, position)->first_checkpoint].row;
}

uint32_t line_table_find(const struct line_table *table, uint64_t addr) {
  uint32_t position = (uint32_t)keyed_count_up_to(table->by_end, table->sequence_count, addr);
  if (position == table->sequence_count || line_table_first_row(table, position).addr > addr)
    return NO_INDEX;
  return position;
}

bool line_table_has_twin(const struct line_table *table, uint32_t position) {
  return position + 1 < table->sequence_count &&
         table->by_end[position + 1].key == table->by_end[position].key &&
         line_table_first_row(table, position + 1).addr ==
             line_table_first_row(table, position).addr;
}

struct line_row line_table_row(struct dwarf_reader *reader, const struct line_table *table,
                               uint32_t position, uint64_t addr) {
  const struct line_sequence *sequence = sequence_at(table, position);
  const struct line_checkpoint *checkpoint = &table->checkpoints[sequence->first_checkpoint];
  for (size_t count = sequence->checkpoint_count; count > 1; count -= count / 2)
    checkpoint += checkpoint[count / 2].row.addr <= addr ? count / 2 : 0;

  struct cursor c = table->header->program;
  cursor_seek(&c, checkpoint->next_pos);
  struct line_row found = checkpoint->row;
  struct line_row row = found;
  while (next_row(table->header, &c, &row) == LINE_ROW && row.addr <= addr)
    found = row;
  reader_spend(reader, c.pos - checkpoint->next_pos);
  return found;
}
