/* The records of a perf.data file that say what ran: samples, mappings and tasks. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/perf/recording.h"

#define PERF_REMEDY "copy the file again, or record again"

enum { PERF_HEADER_SIZE = 8, PERF_BUILD_ID_SIZE = 20 };

/* Which address space an address belongs to. We have no mappings of guests and hypervisors. */
enum perf_mode { PERF_MODE_USER, PERF_MODE_KERNEL, PERF_MODE_OTHER };

/* The arrays are little-endian u64, and need not be aligned. */
struct perf_sample {
  uint32_t event;
  uint64_t ip, period;
  enum perf_mode mode;
  const uint8_t *chain, *branches, *registers;
  size_t chain_length, branch_count;
  uint64_t register_mask; /* Which user registers follow; 0 if none, or if the task is 32-bit. */
  struct bytes stack;     /* The valid part of the copy, from the user stack pointer on. */
};

struct perf_mapping {
  uint64_t start, size, pgoff;
  const char *path;
  struct build_id build_id;
  bool is_kernel, executable;
  bool is_art_jit; /* simpleperf's table of it holds runtime addresses. */
};

struct perf_comm {
  const char *name;
  bool is_exec;
};

struct perf_fork {
  uint32_t ppid, ptid;
  bool is_made_up; /* For a task that ran before the recording; its own mappings follow. */
};

/* The user part of the chains of a thread's earlier samples that end in this cookie. */
struct perf_deferred_chain {
  uint64_t cookie;
  const uint8_t *chain;
  size_t chain_length;
};

enum perf_record_kind {
  RECORD_SAMPLE,
  RECORD_MAPPING,
  RECORD_COMM,
  RECORD_FORK,
  RECORD_EXIT,
  RECORD_DEFERRED_CHAIN,
};

/* What it points to lasts only as long as the bytes it was decoded from. */
struct perf_record {
  enum perf_record_kind kind;
  uint32_t pid, tid; /* PERF_NO_TASK if the file does not say. */
  union {
    struct perf_sample sample;
    struct perf_mapping mapping;
    struct perf_comm comm;
    struct perf_fork fork;
    struct perf_deferred_chain deferred;
  };
};

#define PERF_NO_TASK UINT32_MAX

/* Walks the addresses of a call chain, innermost first, past the markers between them. */
struct perf_chain_walk {
  const uint8_t *next;
  size_t left;
  enum perf_mode mode;
  bool is_deferred; /* The chain ended in `cookie`, and a later record has its user part. */
  uint64_t cookie;
};

/* Sets the walk's mode, or ends it, if `marker` says so. */
void perf_chain_apply_marker(struct perf_chain_walk *walk, uint64_t marker);

static inline bool perf_chain_next(struct perf_chain_walk *walk, uint64_t *runtime_addr) {
  while (walk->left) {
    *runtime_addr = load_le64(walk->next);
    walk->next += sizeof(uint64_t);
    walk->left--;
    if (*runtime_addr < (uint64_t)-4095)
      return true;
    perf_chain_apply_marker(walk, *runtime_addr);
  }
  return false;
}

struct perf_branch {
  uint64_t from, to;
};

/* Gives entry `index`, 0 being the newest. False if it is unfilled or was never executed. */
static inline bool perf_sample_branch(const struct perf_sample *sample, size_t index,
                                      struct perf_branch *branch) {
  enum { SPECULATION_SHIFT = 24, WRONG_PATH = 1 };
  const uint8_t *entry = sample->branches + (index * 3 * sizeof(uint64_t));
  *branch = (struct perf_branch){load_le64(entry), load_le64(entry + sizeof(uint64_t))};
  uint64_t flags = load_le64(entry + (2 * sizeof(uint64_t)));
  return (branch->from | branch->to) && (flags >> SPECULATION_SHIFT & 3) != WRONG_PATH;
}

enum perf_branch_use {
  BRANCHES_NONE,
  BRANCHES_ALL,        /* Every taken branch, so that the code between two of them ran. */
  BRANCHES_FILTERED,   /* Only some kinds. */
  BRANCHES_CALL_STACK, /* The calls that have not returned. */
};

enum perf_branch_use perf_event_branch_use(const struct perf_event *event);

/* The rest is for the reader. */

/* A record as it is stored. */
struct perf_raw_record {
  uint32_t type;
  uint16_t misc;
  uint32_t event; /* Set by perf_record_identify. */
  struct bytes body;
};

enum perf_mode perf_mode_of_misc(uint16_t misc);

/* An id of all zeros is none. */
struct build_id perf_build_id(const uint8_t *bytes, size_t size);

/* Whether perf_record_decode has a use for records of this type. */
bool perf_record_is_decoded(uint32_t type);

/* Sets `raw->event`, to NO_INDEX if no event owns the record, and `*time` if it has one. */
void perf_record_identify(const struct perf_recording *recording, struct perf_raw_record *raw,
                          uint64_t *time);

/* False if the record is too short for its fields. */
bool perf_record_decode(const struct perf_recording *recording, const struct perf_raw_record *raw,
                        struct perf_record *record);
