/* Reads perf.data as Linux perf and Android's simpleperf write it. */
#pragma once

#include "formats/base/stream.h"
#include "formats/perf/records.h"

/* An error ends the reading. */
typedef struct error *perf_visitor(void *context, const struct perf_record *record);

/* Fills the empty `recording`, which the caller deinitializes after a failure too, and visits the
 * records in the order of their times. A cut file is no error: it sets `is_cut`. `path` serves to
 * find the other files of a `perf record --threads` folder. */
MUST_USE struct error *perf_read(struct stream *stream, const char *path,
                                 struct perf_recording *recording, perf_visitor *visit,
                                 void *context);
