/* A /proc/PID/maps listing, live or saved. All zeros is an empty one. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/error.h"
#include "symbolize/address_space.h"

struct maps_entry {
  uint64_t start, end;
  const char *name; /* A path, a label such as "[heap]", or empty. Without " (deleted)". */
  bool deleted;     /* Whatever is at that path now is another file. */
  bool is_device;   /* Never open it. */
};

struct maps {
  VEC(struct maps_entry) entries; /* One for each line. */
  struct address_space space;     /* A module is an entry's index, and an offset is in its file. */
  struct arena arena;
};

/* One malformed line fails it all, and the error gives its number. Deinitialize `maps` after a
 * failure too. */
MUST_USE struct error *maps_parse(struct maps *maps, struct bytes text);

/* The same for a file or pipe, which errors name. */
MUST_USE struct error *maps_read(struct maps *maps, const char *path);

void maps_deinit(struct maps *maps);
