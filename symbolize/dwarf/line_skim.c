#include "symbolize/dwarf/line_skim.h"

#include <dwarf.h>

/* The longer the stretch, the fewer checkpoints, and the more each lookup has to interpret. */
enum { STRETCH_SIZE = 96 };

/* What the next byte is. All the transitions on one byte share a word, and a state is the position
 * of its own bits in that word, so a step is a single shift. */
enum { STATE_BITS = 6 };
enum state {
  AT_OPCODE = 0 * STATE_BITS,
  AT_PC_LOW = 1 * STATE_BITS,
  AT_PC_HIGH = 2 * STATE_BITS,
  AT_LINE_LOW = 3 * STATE_BITS,
  AT_LINE_HIGH = 4 * STATE_BITS,
  AT_FILE = 5 * STATE_BITS,
  AT_COLUMN = 6 * STATE_BITS,
  AT_EXTENDED_LENGTH = 7 * STATE_BITS,
  AT_EXTENDED_OPCODE = 8 * STATE_BITS,
  AT_UNUSED_NUMBER = 9 * STATE_BITS,
  AT_UNUSUAL = (1 << STATE_BITS) - 1,
};

/* Tables have a row for each state. Dividing by 4 keeps them apart, and is cheaper than by 6. */
#define ROW_OF(state) ((state) / 4)

struct line_skimmer {
  uint64_t key; /* The encoding that it is for. */
  uint8_t minimum_instruction_length;
  uint64_t transitions[UINT8_MAX + 1];
  /* What a byte adds: instructions in the low half, lines in the high half. */
  uint64_t advances[ROW_OF(AT_UNUSED_NUMBER) + 1][UINT8_MAX + 1];
};

static enum state after_opcode(const struct line_header *header, unsigned opcode) {
  if (opcode >= header->opcode_base)
    return AT_OPCODE;
  switch (opcode) {
  case 0:
    return AT_EXTENDED_LENGTH;
  case DW_LNS_advance_pc:
    return AT_PC_LOW;
  case DW_LNS_advance_line:
    return AT_LINE_LOW;
  case DW_LNS_set_file:
    return AT_FILE;
  case DW_LNS_set_column:
    return AT_COLUMN;
  case DW_LNS_copy:
  case DW_LNS_negate_stmt:
  case DW_LNS_const_add_pc:
  case DW_LNS_set_prologue_end:
  case DW_LNS_set_epilogue_begin:
    return AT_OPCODE;
  default:
    return AT_UNUSUAL;
  }
}

static enum state next_state(const struct line_header *header, enum state state, unsigned byte) {
  bool goes_on = byte & 0x80;
  switch (state) {
  case AT_OPCODE:
    return after_opcode(header, byte);
  case AT_PC_LOW:
  case AT_LINE_LOW:
    return goes_on ? state + STATE_BITS : AT_OPCODE;
  case AT_PC_HIGH:
  case AT_LINE_HIGH:
    return goes_on ? AT_UNUSUAL : AT_OPCODE;
  case AT_EXTENDED_LENGTH:
    return goes_on || byte < 2 ? AT_UNUSUAL : AT_EXTENDED_OPCODE;
  case AT_EXTENDED_OPCODE:
    return byte == DW_LNE_set_discriminator ? AT_UNUSED_NUMBER : AT_UNUSUAL;
  default:
    return goes_on ? state : AT_OPCODE;
  }
}

static uint64_t advance_of(uint32_t instructions, uint32_t lines) {
  return ((uint64_t)lines << 32) + instructions;
}

static void fill(struct line_skimmer *skimmer, const struct line_header *header) {
  for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
    skimmer->transitions[byte] = 0;
    for (enum state state = AT_OPCODE; state <= AT_UNUSED_NUMBER; state += STATE_BITS)
      skimmer->transitions[byte] |= (uint64_t)next_state(header, state, byte) << state;

    struct line_advance special = {0};
    if (byte >= header->opcode_base)
      special = header->special[byte];
    else if (byte == DW_LNS_const_add_pc)
      special.instructions = header->special[UINT8_MAX].instructions;
    uint32_t bits = byte & 0x7f;
    uint32_t signed_bits = (byte & 0xc0) == 0x40 ? bits - 0x80 : bits;
    skimmer->advances[ROW_OF(AT_OPCODE)][byte] = advance_of(special.instructions, special.lines);
    skimmer->advances[ROW_OF(AT_PC_LOW)][byte] = advance_of(bits, 0);
    skimmer->advances[ROW_OF(AT_PC_HIGH)][byte] = advance_of(bits << 7, 0);
    skimmer->advances[ROW_OF(AT_LINE_LOW)][byte] = advance_of(0, signed_bits);
    skimmer->advances[ROW_OF(AT_LINE_HIGH)][byte] = advance_of(0, signed_bits << 7);
  }
}

const struct line_skimmer *line_skimmer_get(struct dwarf_reader *reader,
                                            const struct line_header *header) {
  if (!reader->skimmer)
    reader->skimmer = arena_array(&reader->arena, 1, sizeof *reader->skimmer);
  struct line_skimmer *skimmer = reader->skimmer;
  uint64_t key = (uint64_t)header->opcode_base << 16 | (uint64_t)header->line_range << 8 |
                 (uint8_t)header->line_base;
  if (skimmer->key != key)
    fill(skimmer, header);
  skimmer->key = key;
  skimmer->minimum_instruction_length = header->minimum_instruction_length;
  return skimmer;
}

/* The operand of which `last_seen` is a byte. */
static uint32_t operand_at(struct cursor c, size_t last_seen) {
  for (c.pos = last_seen; c.data[c.pos - 1] & 0x80;)
    c.pos--;
  return (uint32_t)cursor_uleb(&c);
}

void line_skim(const struct line_skimmer *skimmer, struct cursor *c, struct line_row *row) {
  size_t last_seen[ROW_OF(AT_UNUSED_NUMBER) + 1];
  last_seen[ROW_OF(AT_FILE)] = last_seen[ROW_OF(AT_COLUMN)] = 0;
  const uint8_t *data = c->data;
  size_t pos = c->pos;
  size_t end = pos + MIN(cursor_left(c), (size_t)STRETCH_SIZE);
  uint64_t state = AT_OPCODE;
  uint64_t sum = 0;
  for (; pos < end; pos++) {
    uint64_t next = (skimmer->transitions[data[pos]] >> state) & AT_UNUSUAL;
    if (next == AT_UNUSUAL)
      break;
    sum += skimmer->advances[ROW_OF(state)][data[pos]];
    last_seen[ROW_OF(state)] = pos;
    state = next;
  }

  /* Take back an opcode that is only partly done. */
  if (state == AT_PC_HIGH || state == AT_LINE_HIGH)
    sum -= skimmer->advances[ROW_OF(state - STATE_BITS)][data[pos - 1]];
  c->pos = state == AT_OPCODE ? pos : last_seen[ROW_OF(AT_OPCODE)];
  row->addr += (sum & UINT32_MAX) * skimmer->minimum_instruction_length;
  row->line += (uint32_t)(sum >> 32);
  if (last_seen[ROW_OF(AT_FILE)])
    row->file = operand_at(*c, last_seen[ROW_OF(AT_FILE)]);
  if (last_seen[ROW_OF(AT_COLUMN)])
    row->column = operand_at(*c, last_seen[ROW_OF(AT_COLUMN)]);
}
