#include "formats/perf/records.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

/* Newer than some kernel headers. */
enum {
  TYPE_CALLCHAIN_DEFERRED = 22,
  MARKER_USER_DEFERRED = -640,
  MISC_MMAP_BUILD_ID = 0x4000,
  BRANCH_HW_INDEX = 1 << 17,
  BRANCH_COUNTERS = 1 << 19,
};

enum {
  WORD = sizeof(uint64_t),
  /* The fields of a sample that come before its time, and before its id. */
  BEFORE_TIME = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
  BEFORE_ID = BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
  /* Other records end in a trailer. Its fields from the id on, from the time on, and all. */
  FROM_ID = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
  FROM_TIME = FROM_ID | PERF_SAMPLE_TIME,
  FROM_TID = FROM_TIME | PERF_SAMPLE_TID,
};

/* The size of those of `fields` that `present` has. */
static size_t size_of_fields(uint64_t present, uint64_t fields) {
  return WORD * (size_t)__builtin_popcountll(present & fields);
}

/* 0 if the body has no word there. A position from the end that has wrapped around is such. */
static uint64_t word_at(struct bytes body, size_t position) {
  struct cursor c = cursor_over(body);
  cursor_seek(&c, position);
  return cursor_u64(&c);
}

enum perf_mode perf_mode_of_misc(uint16_t misc) {
  switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
  case PERF_RECORD_MISC_KERNEL:
    return PERF_MODE_KERNEL;
  case PERF_RECORD_MISC_USER:
  case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
    return PERF_MODE_USER;
  default:
    return PERF_MODE_OTHER;
  }
}

struct build_id perf_build_id(const uint8_t *bytes, size_t size) {
  static const uint8_t zeros[PERF_BUILD_ID_SIZE];
  size = MIN(size, sizeof zeros);
  return build_id_from_bytes(bytes, memcmp(bytes, zeros, size) ? size : 0);
}

void perf_chain_apply_marker(struct perf_chain_walk *walk, uint64_t marker) {
  if (marker == (uint64_t)MARKER_USER_DEFERRED) {
    walk->is_deferred = walk->left > 0;
    walk->cookie = walk->left ? load_le64(walk->next) : 0;
    walk->left = 0;
  } else if (marker == (uint64_t)PERF_CONTEXT_USER) {
    walk->mode = PERF_MODE_USER;
  } else {
    walk->mode = marker == (uint64_t)PERF_CONTEXT_KERNEL ? PERF_MODE_KERNEL : PERF_MODE_OTHER;
  }
}

enum perf_branch_use perf_event_branch_use(const struct perf_event *event) {
  enum {
    FILTERS = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
              PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_COND |
              PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL
  };
  uint64_t type = event->branch_sample_type;
  if (!(event->sample_type & PERF_SAMPLE_BRANCH_STACK))
    return BRANCHES_NONE;
  if (type & PERF_SAMPLE_BRANCH_CALL_STACK)
    return BRANCHES_CALL_STACK;
  /* What `perf inject` makes of a trace has all branches, and no bit to say so. */
  return (type & PERF_SAMPLE_BRANCH_ANY) || !(type & FILTERS) ? BRANCHES_ALL : BRANCHES_FILTERED;
}

bool perf_record_is_decoded(uint32_t type) {
  return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
         type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
         type == TYPE_CALLCHAIN_DEFERRED;
}

/* All events keep their id at the same place, so the first tells where. 0 if there is none. */
static uint64_t id_of_record(const struct perf_event *first, const struct perf_raw_record *raw) {
  uint64_t type = first->sample_type;
  if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
    return 0;
  bool at_edge = type & PERF_SAMPLE_IDENTIFIER;
  if (raw->type == PERF_RECORD_SAMPLE)
    return word_at(raw->body, at_edge ? 0 : size_of_fields(type, BEFORE_ID));
  if (!first->sample_id_all)
    return 0;
  return word_at(raw->body, raw->body.size - (at_edge ? WORD : size_of_fields(type, FROM_ID)));
}

void perf_record_identify(const struct perf_recording *recording, struct perf_raw_record *raw,
                          uint64_t *time) {
  bool is_sample = raw->type == PERF_RECORD_SAMPLE;
  raw->event = recording->events.count ? 0 : NO_INDEX;
  uint64_t id = recording->events.count > 1 ? id_of_record(recording->events.items, raw) : 0;
  if (id) {
    uint32_t owner = perf_recording_event_of_id(recording, id);
    raw->event = owner != NO_INDEX || is_sample ? owner : 0;
  }
  if (raw->event == NO_INDEX)
    return;
  /* Without sample_id_all only samples have times, and the order of the file is all we have. */
  const struct perf_event *event = &recording->events.items[raw->event];
  if (event->sample_id_all && (event->sample_type & PERF_SAMPLE_TIME))
    *time = word_at(raw->body,
                    is_sample ? size_of_fields(event->sample_type, BEFORE_TIME)
                              : raw->body.size - size_of_fields(event->sample_type, FROM_TIME));
}

static const uint8_t *take_array(struct cursor *c, uint64_t count, size_t item_size) {
  return cursor_has_room(c, count, item_size) ? cursor_take(c, count * item_size) : NULL;
}

static void skip_counter_values(struct cursor *c, uint64_t format) {
  uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(c) : 1;
  cursor_take(
      c, size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  take_array(c, count, WORD + size_of_fields(format, PERF_FORMAT_ID | PERF_READ_LOST));
}

static void decode_branches(struct cursor *c, uint64_t branch_type, struct perf_sample *sample) {
  sample->branch_count = cursor_u64(c);
  cursor_take(c, size_of_fields(branch_type, BRANCH_HW_INDEX));
  sample->branches = take_array(c, sample->branch_count, 3 * (size_t)WORD);
  if (branch_type & BRANCH_COUNTERS)
    take_array(c, sample->branch_count, WORD);
}

static void decode_user_state(struct cursor *c, const struct perf_event *event,
                              struct perf_sample *sample) {
  uint64_t abi = event->sample_type & PERF_SAMPLE_REGS_USER ? cursor_u64(c) : 0;
  if (abi != PERF_SAMPLE_REGS_ABI_NONE)
    sample->registers = cursor_take(c, size_of_fields(event->sample_regs_user, UINT64_MAX));
  if (abi == PERF_SAMPLE_REGS_ABI_64)
    sample->register_mask = event->sample_regs_user;
  uint64_t copied = event->sample_type & PERF_SAMPLE_STACK_USER ? cursor_u64(c) : 0;
  if (copied) {
    sample->stack.data = cursor_take(c, copied);
    uint64_t valid = cursor_u64(c);
    sample->stack.size = MIN(valid, copied);
  }
}

static void decode_sample(struct cursor *c, const struct perf_event *event,
                          struct perf_record *record) {
  struct perf_sample *sample = &record->sample;
  uint64_t type = event->sample_type;
  if (type & PERF_SAMPLE_IDENTIFIER)
    cursor_u64(c);
  if (type & PERF_SAMPLE_IP)
    sample->ip = cursor_u64(c);
  if (type & PERF_SAMPLE_TID) {
    record->pid = cursor_u32(c);
    record->tid = cursor_u32(c);
  }
  cursor_take(c, size_of_fields(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                          PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
  sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(c) : event->sample_period;
  if (type & PERF_SAMPLE_READ)
    skip_counter_values(c, event->read_format);
  if (type & PERF_SAMPLE_CALLCHAIN) {
    sample->chain_length = cursor_u64(c);
    sample->chain = take_array(c, sample->chain_length, WORD);
  }
  if (type & PERF_SAMPLE_RAW)
    cursor_take(c, cursor_u32(c));
  if (type & PERF_SAMPLE_BRANCH_STACK)
    decode_branches(c, event->branch_sample_type, sample);
  decode_user_state(c, event, sample);
}

static void decode_mapping(struct cursor *c, const struct perf_raw_record *raw,
                           struct perf_record *record) {
  enum { IDENTITY_SIZE = 24, ID_OFFSET = 4, PROT_ART_JIT = 0x4000 };
  record->pid = cursor_u32(c);
  record->tid = cursor_u32(c);
  struct perf_mapping *mapping = &record->mapping;
  *mapping = (struct perf_mapping){.start = cursor_u64(c)};
  mapping->size = cursor_u64(c);
  mapping->pgoff = cursor_u64(c);
  mapping->is_kernel =
      perf_mode_of_misc(raw->misc) == PERF_MODE_KERNEL || record->pid == PERF_NO_TASK;
  mapping->executable = !(raw->misc & PERF_RECORD_MISC_MMAP_DATA);
  if (raw->type == PERF_RECORD_MMAP2) {
    const uint8_t *identity = cursor_take(c, IDENTITY_SIZE);
    if (identity && (raw->misc & MISC_MMAP_BUILD_ID))
      mapping->build_id = perf_build_id(identity + ID_OFFSET, *identity);
    uint32_t prot = cursor_u32(c);
    cursor_u32(c); /* flags */
    /* perf leaves `prot` zero in its own records of the kernel. */
    mapping->executable = (prot & PROT_EXEC) || mapping->is_kernel;
    mapping->is_art_jit = prot & PROT_ART_JIT;
  }
  mapping->path = cursor_string(c);
  /* We keep no address spaces of guests. */
  if (perf_mode_of_misc(raw->misc) == PERF_MODE_OTHER)
    mapping->size = 0;
}

static void decode_task(struct cursor *c, uint16_t misc, struct perf_record *record) {
  record->pid = cursor_u32(c);
  record->fork.ppid = cursor_u32(c);
  record->tid = cursor_u32(c);
  record->fork.ptid = cursor_u32(c);
  record->fork.is_made_up = misc & PERF_RECORD_MISC_FORK_EXEC;
}

static void decode_deferred_chain(struct cursor *c, const struct perf_event *event,
                                  struct perf_record *record) {
  record->deferred.cookie = cursor_u64(c);
  record->deferred.chain_length = cursor_u64(c);
  record->deferred.chain = take_array(c, record->deferred.chain_length, WORD);
  if (event && event->sample_id_all && (event->sample_type & PERF_SAMPLE_TID)) {
    cursor_seek(c, c->size - size_of_fields(event->sample_type, FROM_TID));
    record->pid = cursor_u32(c);
    record->tid = cursor_u32(c);
  }
}

bool perf_record_decode(const struct perf_recording *recording, const struct perf_raw_record *raw,
                        struct perf_record *record) {
  const struct perf_event *event =
      raw->event == NO_INDEX ? NULL : &recording->events.items[raw->event];
  struct cursor c = cursor_over(raw->body);
  record->pid = record->tid = PERF_NO_TASK;
  switch (raw->type) {
  case PERF_RECORD_SAMPLE:
    if (!event)
      return false;
    record->kind = RECORD_SAMPLE;
    record->sample =
        (struct perf_sample){.event = raw->event, .mode = perf_mode_of_misc(raw->misc)};
    decode_sample(&c, event, record);
    break;
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    record->kind = RECORD_MAPPING;
    decode_mapping(&c, raw, record);
    break;
  case PERF_RECORD_COMM:
    record->kind = RECORD_COMM;
    record->pid = cursor_u32(&c);
    record->tid = cursor_u32(&c);
    record->comm = (struct perf_comm){cursor_string(&c), raw->misc & PERF_RECORD_MISC_COMM_EXEC};
    break;
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT:
    record->kind = raw->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
    decode_task(&c, raw->misc, record);
    break;
  default:
    record->kind = RECORD_DEFERRED_CHAIN;
    decode_deferred_chain(&c, event, record);
  }
  return !c.failed;
}
