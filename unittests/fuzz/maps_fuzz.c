/* Listings of /proc/PID/maps. */
#include "symbolize/maps.h"
#include "unittests/fuzz/target.h"

#include <string.h>

static void check_space(const struct maps *maps) {
  uint64_t last_end = 0;
  for (size_t i = 0; i < maps->space.mappings.count; i++) {
    const struct mapping *mapping = &maps->space.mappings.items[i];
    const struct maps_entry *entry = &maps->entries.items[mapping->module];
    if (mapping->start < last_end || mapping->start >= mapping->end ||
        mapping->start < entry->start || mapping->end > entry->end ||
        address_space_find(&maps->space, mapping->end - 1) != mapping ||
        (entry->is_device && strncmp(entry->name, "/dev/", strlen("/dev/")) != 0))
      abort();
    last_end = mapping->end;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct maps maps = {0};
  struct error *err = maps_parse(&maps, (struct bytes){data, size});
  if (!err)
    check_space(&maps);
  error_destroy(err);
  maps_deinit(&maps);
  return 0;
}
