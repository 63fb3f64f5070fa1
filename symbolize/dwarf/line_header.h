/* The header of a unit's line table: how its program is encoded, and the files that it numbers. */
#pragma once

#include "symbolize/dwarf/entry.h"
#include "symbolize/symbolizer.h"

struct line_file {
  const char *name; /* Null if no file has this number. */
  uint64_t directory;
  const char *_Atomic path; /* Joined on first use, by any thread. */
};

/* What a special opcode adds. */
struct line_advance {
  uint32_t instructions;
  uint32_t lines; /* A step back wraps around. */
};

struct line_header {
  bool damaged;
  uint8_t version;
  uint8_t minimum_instruction_length, line_range, opcode_base;
  int8_t line_base;
  const struct line_advance *special;     /* By opcode. */
  const uint8_t *standard_opcode_lengths; /* From opcode 1. */
  struct cursor program;
  const char *comp_dir;
  const char **directories;
  struct line_file *files; /* Both by number, whether the version counts from 0 or 1. */
  size_t directory_count, file_count;
};

/* Null if it is damaged. A unit without a line table gets an empty one. */
const struct line_header *unit_line_header(struct dwarf_reader *reader, struct dwarf_unit *unit);

/* The name of the file that `unit` knows by `number`, or null. */
const char *unit_file_name(struct dwarf_reader *reader, struct dwarf_unit *unit, uint64_t number);

/* The same, spelled as `options` ask. They must be the same in every call. */
const char *unit_file_path(struct dwarf_reader *reader, struct dwarf_unit *unit, uint64_t number,
                           const struct symbolizer_options *options);
