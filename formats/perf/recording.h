/* What a perf.data file says about itself, apart from its samples, mappings and tasks. In pipe mode
 * the facts arrive among the records. All zeros is an empty recording, which owns all it points to.
 */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/error.h"
#include "formats/base/interner.h"
#include "formats/perf/symbol_list.h"

/* What the kernel's own mapping and build id are listed as. */
#define PERF_KERNEL_NAME "[kernel.kallsyms]"

/* A bit of read_format that is newer than some kernel headers. */
enum { PERF_READ_LOST = 1 << 4 };

/* The fields of a perf_event_attr that we need. */
struct perf_event {
  const char *name;
  uint32_t type;
  uint64_t config, sample_type, read_format, branch_sample_type, sample_regs_user;
  uint64_t sample_period; /* 1 if it varies. */
  bool sample_id_all;
  uint64_t sample_count; /* SAMPLE records. */
};

/* How simpleperf's table of a file is addressed. The numbers are simpleperf's. */
enum perf_file_kind {
  PERF_FILE_KERNEL,
  PERF_FILE_KERNEL_MODULE,
  PERF_FILE_ELF,
  PERF_FILE_DEX,
  PERF_FILE_JIT_MAP,
};

/* A file that the recording has a build id or symbols for. */
struct perf_file {
  const char *path;
  struct build_id build_id;
  enum perf_file_kind kind;
  uint64_t min_vaddr, min_offset;
  bool has_min_offset;
  symbol_list symbols;
};

struct perf_recording {
  bool is_pipe, is_compressed, is_simpleperf;
  bool callers_adjusted; /* The recorder has moved return addresses into their calls. */
  const char *arch, *hostname, *kernel_release, *recorder_version; /* Each may be null. */
  VEC(struct perf_event) events;
  VEC(struct perf_file) files;
  struct bytes kallsyms; /* The text that old simpleperf embeds. */

  string_list more_files; /* The other files of a `perf record --threads` folder. */

  bool is_cut;
  uint64_t lost_in_overflows, lost_as_samples; /* The sums of LOST and LOST_SAMPLES records. */
  uint64_t stray_samples;                      /* Of no event that the file describes. */

  struct interner ids, paths; /* The numbers of `paths` are those of `files`. */
  VEC(uint32_t) id_events;
  struct arena arena;
};

void perf_recording_deinit(struct perf_recording *recording);

/* Null if the recording says nothing of `path`. */
const struct perf_file *perf_recording_find_file(const struct perf_recording *recording,
                                                 const char *path);

uint64_t perf_recording_lost_samples(const struct perf_recording *recording);

/* Whether the period of an event counts nanoseconds. */
bool perf_event_is_clock(const struct perf_event *event);

/* The rest is for the reader. */

/* The result lasts until the next call. */
struct perf_file *perf_recording_add_file(struct perf_recording *recording, const char *path);

/* `attr` is a perf_event_attr of any version, and `ids` an array of u64. */
void perf_recording_add_event(struct perf_recording *recording, struct bytes attr,
                              struct bytes ids);
void perf_recording_add_id(struct perf_recording *recording, uint64_t id, uint32_t event);

/* NO_INDEX if no event has this id. */
uint32_t perf_recording_event_of_id(const struct perf_recording *recording, uint64_t id);
