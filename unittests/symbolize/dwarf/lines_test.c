/* Random line programs, whose rows are noted as they are written. */
#include "symbolize/dwarf/lines.h"

#include "formats/base/output.h"
#include "unittests/test.h"

#include <dwarf.h>

enum { START_ADDR = 0x1000, LINE_BASE = -3, LINE_RANGE = 12, OPCODE_BASE = 14, UNIT_SIZE = 2 };

struct program {
  struct output out;
  uint64_t seed;
  struct line_row state;
  VEC(struct line_row) rows;
};

/* Mostly one byte long, sometimes two or three. */
static uint32_t random_operand(struct program *program) {
  static const uint32_t limits[] = {60, 60, 60, 60, 60, 3000, 3000, 40000};
  uint32_t limit = limits[test_random(&program->seed) % COUNT_OF(limits)];
  return (uint32_t)(test_random(&program->seed) % limit);
}

static void add_row(struct program *program) {
  vec_push(&program->rows, program->state);
  program->state.discriminator = 0;
}

static void write_with_operand(struct program *program, uint8_t opcode, uint32_t operand) {
  output_u8(&program->out, opcode);
  output_uleb(&program->out, operand);
}

static void write_advance_line(struct program *program, int32_t lines) {
  output_u8(&program->out, DW_LNS_advance_line);
  program->state.line += (uint32_t)lines;
  for (; lines < -64 || lines > 63; lines >>= 7)
    output_u8(&program->out, (uint8_t)(lines | 0x80));
  output_u8(&program->out, (uint8_t)(lines & 0x7f));
}

static void write_special(struct program *program, uint32_t step) {
  output_u8(&program->out, (uint8_t)(OPCODE_BASE + step));
  program->state.addr += step / LINE_RANGE * UNIT_SIZE;
  program->state.line += (uint32_t)(LINE_BASE + (int)(step % LINE_RANGE));
  add_row(program);
}

static void write_random_opcode(struct program *program) {
  struct line_row *state = &program->state;
  uint32_t operand = random_operand(program);
  uint8_t opcode = (uint8_t)(test_random(&program->seed) % 24);
  if (opcode == DW_LNS_advance_pc) {
    write_with_operand(program, opcode, operand);
    state->addr += (uint64_t)operand * UNIT_SIZE;
  } else if (opcode == DW_LNS_advance_line) {
    write_advance_line(program, operand % 2 ? (int32_t)operand : -(int32_t)operand);
  } else if (opcode == DW_LNS_set_file || opcode == DW_LNS_set_column) {
    write_with_operand(program, opcode, operand);
    *(opcode == DW_LNS_set_file ? &state->file : &state->column) = operand;
  } else if (opcode == DW_LNS_fixed_advance_pc) {
    output_u8(&program->out, opcode);
    output_u16(&program->out, (uint16_t)operand);
    state->addr += operand;
  } else if (opcode == DW_LNS_set_isa || opcode == OPCODE_BASE - 1) {
    write_with_operand(program, opcode, operand);
  } else if (opcode == 0) {
    write_with_operand(program, 0, 2U + (operand >= 1U << 7) + (operand >= 1U << 14));
    write_with_operand(program, DW_LNE_set_discriminator, operand);
    state->discriminator = operand;
  } else if (opcode < OPCODE_BASE) {
    output_u8(&program->out, opcode);
    if (opcode == DW_LNS_const_add_pc)
      state->addr += (UINT8_MAX - OPCODE_BASE) / LINE_RANGE * UNIT_SIZE;
    if (opcode == DW_LNS_copy)
      add_row(program);
  } else {
    write_special(program, operand % (UINT8_MAX - OPCODE_BASE + 1));
  }
}

/* A version 3 table without files, and with one opcode of a vendor's. */
static struct bytes write_table(struct program *program) {
  static const uint8_t header[] = {UNIT_SIZE,
                                   1,
                                   (uint8_t)LINE_BASE,
                                   LINE_RANGE,
                                   OPCODE_BASE,
                                   0,
                                   1,
                                   1,
                                   1,
                                   1,
                                   0,
                                   0,
                                   0,
                                   1,
                                   0,
                                   0,
                                   1,
                                   1,
                                   0,
                                   0};
  struct output *out = &program->out;
  output_open_memory(out);
  output_u32(out, 0);
  output_u16(out, 3);
  output_u32(out, sizeof header);
  output_bytes(out, header, sizeof header);
  write_with_operand(program, 0, 1 + sizeof(uint64_t));
  output_u8(out, DW_LNE_set_address);
  output_u64(out, START_ADDR);
  write_special(program, 0);
  while (program->rows.count < 20000)
    write_random_opcode(program);
  write_with_operand(program, DW_LNS_advance_pc, 1);
  write_with_operand(program, 0, 1);
  output_u8(out, DW_LNE_end_sequence);
  struct bytes table = output_contents(out);
  store_le32((uint8_t *)table.data, (uint32_t)(table.size - sizeof(uint32_t)));
  return table;
}

TEST(line_table_finds_every_row_of_a_random_program) {
  struct program program = {.seed = 1, .state = {.addr = START_ADDR, .file = 1, .line = 1}};
  struct dwarf_file file = {.sections.bytes[DEBUG_LINE] = write_table(&program)};
  struct unit_root root = {.entry.classes[FIELD_STMT_LIST] = VALUE_NUMBER};
  struct dwarf_unit unit = {.file = &file, .encoding = {3, 8, 4}, .root = &root};
  root.entry.unit = &unit;
  struct address_space code = {0};
  address_space_map(&code, (struct mapping){.start = START_ADDR, .end = UINT32_MAX});
  struct dwarf_reader reader = {.code = &code, .work_left = INT64_MAX};

  struct line_table table;
  ck_assert(line_table_build(&reader, &unit, &reader.arena, &table));
  ck_assert_uint_eq(line_table_find(&table, START_ADDR - 1), NO_INDEX);
  ck_assert_uint_eq(line_table_find(&table, program.state.addr + UNIT_SIZE - 1), 0);
  ck_assert_uint_eq(line_table_find(&table, program.state.addr + UNIT_SIZE), NO_INDEX);
  for (size_t i = 0; i + 1 < program.rows.count; i++) {
    const struct line_row *wanted = &program.rows.items[i];
    if (wanted[0].addr == wanted[1].addr)
      continue;
    struct line_row found = line_table_row(&reader, &table, 0, wanted[1].addr - 1);
    if (memcmp(&found, wanted, sizeof found) != 0)
      ck_abort_msg("row %zu", i);
  }
  reader_deinit(&reader);
  address_space_deinit(&code);
  vec_deinit(&program.rows);
  output_discard(&program.out);
}
