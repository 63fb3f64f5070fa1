/* Taking items as the kinds of value that a profile holds.
 *
 * A value of the wrong kind fails the series, with a message that calls it `what`, and gives 0. */
#pragma once

#include "formats/memprof_yaml/items.h"

struct mapping {
  const char *what;
  const char *const *keys; /* At most 32, in any letter case. */
  unsigned key_count;
  uint32_t required, seen; /* A bit for each key. */
  bool ended;
};

#define MAPPING(name, names, required_bits)                                                        \
  ((struct mapping){                                                                               \
      .what = (name), .keys = (names), .key_count = COUNT_OF(names), .required = (required_bits)})

/* Starts on the mapping that `item` opens. Null stands for an empty one. */
void mapping_enter(struct items *items, struct item item, struct mapping *mapping);

/* Gives the index of the next key, whose value the caller then reads. False at the end. */
bool mapping_next(struct items *items, struct mapping *mapping, unsigned *key);

/* Whether `item` opens a list. Null stands for an empty one, which has no end to read. */
bool list_enter(struct items *items, struct item item, const char *what);

/* Gives the first item of the next element. False at the end. */
bool list_next(struct items *items, struct item *element);

uint64_t value_number(struct items *items, struct item item, const char *what, uint64_t max);
bool value_boolean(struct items *items, struct item item, const char *what);

/* "0x" and hex digits, or a function's name. */
uint64_t value_guid(struct items *items, struct item item, const char *what);

/* The name of a symbol or a file. */
struct bytes value_name(struct items *items, struct item item, const char *what);
