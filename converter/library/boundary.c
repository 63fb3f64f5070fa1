#include "converter/library/boundary.h"

#include <string.h>

enum { OPTIONS_MAX_SIZE = 4096 };

const char *profconv_version(void) {
  return PROFCONV_VERSION;
}

const char *profconv_error_message(const struct profconv_error *error) {
  return error_text((const struct error *)error);
}

void profconv_error_destroy(struct profconv_error *error) {
  error_destroy((struct error *)error);
}

struct error *options_copy(const void *given, void *options, size_t size) {
  memset(options, 0, size);
  if (!given)
    return NULL;
  size_t given_size = *(const size_t *)given;
  if (given_size < sizeof given_size || given_size > OPTIONS_MAX_SIZE)
    return error_create("the options have a size of %zu; set `size` to the sizeof their struct",
                        given_size);
  for (size_t i = size; i < given_size; i++)
    if (((const uint8_t *)given)[i])
      return error_create("an option is set that libprofconv " PROFCONV_VERSION
                          " does not have; install a later version");
  memcpy(options, given, MIN(size, given_size));
  return NULL;
}

void strings_copy(struct arena *arena, const char *const *strings, string_list *list) {
  for (; strings && *strings; strings++)
    vec_push(list, arena_string(arena, *strings));
}
