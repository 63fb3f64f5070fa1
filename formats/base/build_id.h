/* The GNU build id that ties a profile to a binary. */
#pragma once

#include "formats/base/compiler.h"

/* MemProf's runtime keeps this much of a longer id. */
enum { BUILD_ID_MAX_SIZE = 32 };

/* Bytes past `size` are zero, so the whole struct serves as a key. Size 0 means none. */
struct build_id {
  uint8_t size;
  uint8_t bytes[BUILD_ID_MAX_SIZE];
};

struct build_id_text {
  char hex[(2 * BUILD_ID_MAX_SIZE) + 1];
};

/* Cuts a longer id to BUILD_ID_MAX_SIZE. */
struct build_id build_id_from_bytes(const uint8_t *bytes, size_t size);

/* A missing id matches nothing. perf pads or cuts every id to 20 bytes, so one of that size also
 * matches the id that it would have been made from. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

struct build_id_text build_id_format(const struct build_id *id);
