/* The optional parts of a perf.data file: behind the data in file mode, records in pipe mode. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/perf/recording.h"

enum perf_feature {
  FEATURE_BUILD_IDS = 2,
  FEATURE_HOSTNAME = 3,
  FEATURE_KERNEL_RELEASE = 4,
  FEATURE_VERSION = 5,
  FEATURE_ARCH = 6,
  FEATURE_EVENT_DESC = 12,
  FEATURE_FOLDER = 24, /* More records lie in the files data.0, data.1 ... */
  FEATURE_SIMPLEPERF_FILES = 128,
  FEATURE_SIMPLEPERF_META = 129,
  FEATURE_SIMPLEPERF_FILES2 = 132,
  FEATURE_SIMPLEPERF_FIRST_RECORDS = 134,
  FEATURE_COUNT = 256,
};

/* Whether perf_feature_read has a use for it. */
bool perf_feature_is_known(uint64_t feature);

/* Adds the facts of one feature to `recording`. */
MUST_USE struct error *perf_feature_read(struct perf_recording *recording, uint64_t feature,
                                         struct bytes content);

/* Reads what follows the header of one build-id record. A short one fails the cursor. */
void perf_build_id_read(struct perf_recording *recording, uint16_t misc, struct cursor *c);

/* The rest of the cursor up to any NUL, copied into the recording. */
const char *perf_text_read(struct perf_recording *recording, struct cursor *c);
