#include "formats/model/pgo_profile.h"

#include "formats/base/memory.h"

#include <string.h>

struct pgo_profile *pgo_profile_create(const struct pgo_profile *parts) {
  size_t size = sizeof *parts + parts->counters.size + parts->binary_ids.size +
                parts->vtable_names.size + parts->temporal_traces.size;
  struct pgo_profile *pgo = memory_array(size, 1);
  *pgo = *parts;

  uint8_t *next = (uint8_t *)(pgo + 1);
  struct bytes *borrowed[] = {&pgo->counters, &pgo->binary_ids, &pgo->vtable_names,
                              &pgo->temporal_traces};
  for (size_t i = 0; i < COUNT_OF(borrowed); i++) {
    if (borrowed[i]->size)
      memcpy(next, borrowed[i]->data, borrowed[i]->size);
    borrowed[i]->data = next;
    next += borrowed[i]->size;
  }
  return pgo;
}

unsigned pgo_profile_container_version(const struct pgo_profile *pgo) {
  return pgo->container_version;
}

void pgo_profile_destroy(struct pgo_profile *pgo) {
  free(pgo);
}
