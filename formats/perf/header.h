/* The start of a perf.data file and, in file mode, the sections that it points to.
 *
 *   "PERFILE2", u64 header size            16 in pipe mode, where records follow at once
 *   u64 size of one attr entry             each is a perf_event_attr and the section of its ids
 *   sections of attrs, data and nothing    a section is u64 offset, u64 size
 *   256 feature bits                       their sections are listed right behind the data
 */
#pragma once

#include "formats/base/stream.h"
#include "formats/perf/recording.h"

/* The attrs, their ids, a feature or one of simpleperf's long records may be this large. */
enum { PERF_MAX_PART_SIZE = 256 << 20 };

/* Where the records are. */
struct perf_layout {
  uint64_t data_end;          /* UINT64_MAX if they go on to the end of the input. */
  struct bytes first_records; /* To apply before the others; they live in the recording. */
  bool has_more_files;        /* `perf record --threads` put most of them beside this file. */
};

/* Leaves `stream` at the first record. */
MUST_USE struct error *perf_header_read(struct stream *stream, struct perf_recording *recording,
                                        struct perf_layout *layout);
