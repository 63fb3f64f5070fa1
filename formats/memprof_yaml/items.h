/* YAML as a flat series of items, with aliases replaced by what they stand for.
 *
 * Like a cursor, the series remembers its first failure and yields only ITEM_END afterwards, so a
 * grammar needs one check at its end. Nothing here recurses: nesting costs only what the grammar
 * spends on it. */
#pragma once

#include "formats/base/stream.h"
#include "formats/model/record_intake.h"

/* Aliases may stand for about this many bytes, and this many more for each byte read. */
enum { ALIAS_FREE_SIZE = 16 << 20, ALIAS_MAX_RATIO = 64 };

enum item_kind {
  ITEM_END, /* Of a mapping, a list or the input. */
  ITEM_MAPPING,
  ITEM_LIST,
  ITEM_NULL,
  ITEM_TEXT,
  ITEM_FRAMES, /* Several elements of a list at once; see frame_lines.h. */
};

/* What an item points to lasts until the next one is read. */
struct item {
  enum item_kind kind;
  struct bytes text; /* Of ITEM_TEXT and ITEM_NULL, with a zero byte after it. */
  struct frame_list frames;
};

struct items;

struct items *items_open(struct stream *stream, struct record_intake *intake);

/* Returns the first failure. */
MUST_USE struct error *items_close(struct items *items);

/* The documents' top nodes follow each other, and then ITEM_END. */
struct item items_next(struct items *items);

/* The line of the item read last. */
size_t items_line(const struct items *items);

/* Takes `cause` over as a failure at `line`. Null is no failure. */
void items_fail_at(struct items *items, size_t line, struct error *cause);
#define items_fail(items, ...) items_fail_at(items, items_line(items), error_create(__VA_ARGS__))
bool items_failed(const struct items *items);
