#include "formats/base/build_id.h"

#include <stdio.h>
#include <string.h>

enum { PERF_ID_SIZE = 20 };

struct build_id build_id_from_bytes(const uint8_t *bytes, size_t size) {
  struct build_id id = {.size = (uint8_t)MIN(size, (size_t)BUILD_ID_MAX_SIZE)};
  if (id.size)
    memcpy(id.bytes, bytes, id.size);
  return id;
}

bool build_id_matches(const struct build_id *a, const struct build_id *b) {
  if (!a->size || !b->size)
    return false;
  if (a->size == PERF_ID_SIZE || b->size == PERF_ID_SIZE)
    return memcmp(a->bytes, b->bytes, PERF_ID_SIZE) == 0;
  return memcmp(a, b, sizeof *a) == 0;
}

struct build_id_text build_id_format(const struct build_id *id) {
  struct build_id_text text = {{0}};
  for (size_t i = 0; i < id->size; i++)
    (void)snprintf(text.hex + (2 * i), sizeof "ff", "%02x", id->bytes[i]);
  return text;
}
