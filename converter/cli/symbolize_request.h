/* A question to `profconv symbolize`, in llvm-symbolizer's syntax, and its answer:
 *   [CODE] [FILE] ADDRESS|SYMBOL[+OFFSET] */
#pragma once

#include "symbolize/symbolizer.h"

enum request_kind {
  REQUEST_ADDRESS,
  REQUEST_SYMBOL,
  REQUEST_INVALID, /* It is still answered, so that a caller who counts answers stays in step. */
};

struct request {
  enum request_kind kind;
  const char *module_name; /* Null if the line names none. */
  const char *symbol;
  uint64_t addr; /* As given; for a symbol, the offset. */

  const struct frame_chain *chains; /* One for each place of a symbol, else at most one. */
  size_t chain_count;
  const char *failure; /* Why the module cannot be read, or null. */
};

/* Cuts `line` into words in place. It names a file if `names_module`. An error means that the
 * request is REQUEST_INVALID; a blank line is that too, but is no error. */
MUST_USE struct error *request_parse(char *line, bool names_module, struct request *request);

/* A number in C's notation, or after 0b or 0o. False if `text` is anything else. */
bool request_parse_number(const char *text, uint64_t *number);
