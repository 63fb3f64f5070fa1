/* Access counts of global data, which section 4 of an indexed profile can carry.
 *
 * An item is a variable, known by its symbol, or a string literal, known by a hash of its content.
 * Adding the same item again sums its counts and unites its source positions. */
#pragma once

#include "formats/base/memory.h"

struct data_access;

struct data_access *data_access_create(void);

/* Accepts null. */
void data_access_destroy(struct data_access *data);

/* Each gives a number for the calls below. A symbol loses the suffixes that clang ignores. */
uint32_t data_access_symbol(struct data_access *data, struct bytes name);
uint32_t data_access_literal(struct data_access *data, uint64_t hash);
uint32_t data_access_file(struct data_access *data, struct bytes name);

/* Makes `item` a sampled one, even with no accesses. The sum saturates. */
void data_access_count(struct data_access *data, uint32_t item, uint64_t accesses);
/* Gives a source position of a sampled item. */
void data_access_place(struct data_access *data, uint32_t item, uint32_t file, uint32_t line);
/* Says that some profiled binary had `item`, and no sample of it. */
void data_access_mark_cold(struct data_access *data, uint32_t item);

/* Moves `from`, which may be null, into `*into`, which may be too, counting it `weight` times. An
 * empty `from` leaves a null `*into` null. */
void data_access_absorb(struct data_access **into, struct data_access *from, uint32_t weight);

struct data_place {
  uint32_t item, file; /* Indexes into the listing's `sampled` and `names`. */
  uint32_t line;
};

struct data_item {
  bool is_literal, is_sampled, is_cold;
  uint64_t id; /* A literal's hash, or the index of a symbol in the listing's `names`. */
  uint64_t accesses;
  const struct data_place *places;
  size_t place_count;
};

/* Everything, in an order that depends on the content alone. The names are borrowed, and have a
 * zero byte after them. */
struct data_listing {
  VEC(struct bytes) names; /* Of symbols and files: distinct and sorted. */
  VEC(struct data_item) sampled;
  VEC(struct data_place) places;
  VEC(struct bytes) cold_symbols;
  VEC(uint64_t) cold_literals;
};

void data_listing_init(struct data_listing *listing, const struct data_access *data);
void data_listing_deinit(struct data_listing *listing);
