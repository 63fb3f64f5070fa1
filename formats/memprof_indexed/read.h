/* Reading indexed profiles: containers 8 to 14, with a MemProf section, counters or both. */
#pragma once

#include "formats/base/error.h"
#include "formats/model/heap_profile.h"

struct indexed_facts {
  unsigned container_version;
  bool has_memprof, has_counters;
  unsigned section_version;
  heap_schema schema;
  uint64_t record_count;
};

/* Adds the content of `file` to `profile`, which keeps no pointer into it. `facts` may be null. */
MUST_USE struct error *indexed_read(struct bytes file, struct heap_profile *profile,
                                    struct indexed_facts *facts);
