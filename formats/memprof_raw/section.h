/* Reading one section of a raw dump, a record at a time, without passing its end. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/stream.h"

struct raw_section {
  struct stream *stream;
  const char *name; /* For messages. */
  uint64_t end;     /* The stream's offset just past it. */
  struct cursor at; /* Over the stream's window, as far as the section goes. */
  struct error *error;
};

/* Moves the stream to `start`, and reads the number of entries, which have at least `entry_size`
 * bytes each. Gives 0 on failure. */
uint64_t raw_section_open(struct raw_section *section, struct stream *stream, const char *name,
                          uint64_t start, uint64_t end, size_t entry_size);

/* Moves the stream past the section, and returns the first failure within it. */
MUST_USE struct error *raw_section_close(struct raw_section *section);

uint64_t raw_section_offset(const struct raw_section *section);

/* Says that the content is not what a runtime writes. Takes `cause` over. */
void raw_section_fail(struct raw_section *section, struct error *cause);

bool raw_section_refill(struct raw_section *section, uint64_t size);

/* The next `size` bytes, valid until the next call; null after any failure. */
static inline const uint8_t *raw_section_take(struct raw_section *section, uint64_t size) {
  if (UNLIKELY(size > cursor_left(&section->at)) && !raw_section_refill(section, size))
    return NULL;
  return cursor_take(&section->at, size);
}

/* The errors for a file that is not what a runtime writes, and for one that ends at `offset`. */
MUST_USE struct error *raw_damaged(struct error *cause);
MUST_USE struct error *raw_cut_short(uint64_t offset);
