/* The text that `llvm-profdata show --memory` prints for a raw profile. */
#pragma once

#include "converter/job.h"
#include "formats/base/output.h"
#include "formats/memprof_raw/read.h"
#include "formats/model/heap_profile.h"

/* How the dumps of the input were laid out. All zeros is no dump yet. */
struct raw_layout {
  unsigned version;                 /* Of the first dump. */
  VEC(struct raw_segment) segments; /* Each distinct one, in order of appearance. */
  struct interner segment_keys;
};

void raw_layout_add(struct raw_layout *layout, const struct raw_dump *dump);
void raw_layout_deinit(struct raw_layout *layout);

/* `profile` is reduced, and keeps every field and the histograms. */
void raw_listing_write(const struct heap_profile *profile, const struct raw_layout *layout,
                       const struct job *job, struct output *out);
