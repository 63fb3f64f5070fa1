/* JSON as LLVM lays it out: without spaces, or with each member on a line of its own. */
#pragma once

#include "formats/base/output.h"

struct json_writer {
  struct output *out;
  bool pretty;
  unsigned depth;
  bool has_members; /* The array or object that is open has some. */
};

/* In each of these `key` is null for an item of an array, and for the outermost value. */
void json_write_open(struct json_writer *json, const char *key, char bracket);
void json_write_close(struct json_writer *json, char bracket);
void json_write_number(struct json_writer *json, const char *key, uint64_t number);

/* Null is written as an empty string, and a byte that is not UTF-8 as U+FFFD. */
void json_write_text(struct json_writer *json, const char *key, const char *text);
