/* The processes and threads of a recording, as they are at one moment of it. */
#pragma once

#include "formats/perf/records.h"
#include "symbolize/address_space.h"

enum {
  TASKS_MAX_MAPPINGS_EACH = 1 << 18,
  TASKS_MAX_MAPPINGS = 1 << 23,
  /* Samples can follow an exit, so the mappings of this many ended processes are kept. */
  TASKS_ENDED_KEPT = 256,
};

/* Mappings that a forked child shares with its parent until either changes them. */
struct shared_space {
  struct address_space space;
  uint32_t version; /* New after each change, and never that of another space. Not 0. */
  uint32_t users;
};

/* A thread and, if it is the first of its process, that process too. */
struct task {
  uint32_t id;
  uint32_t name;    /* In `names`; NO_INDEX if unknown. */
  uint32_t process; /* The task whose thread this is; NO_INDEX unless it is running. */
  uint32_t running_threads;
  struct shared_space *space; /* Null if nothing is mapped. */
};

/* All zeros is the state before the first record. */
struct tasks {
  VEC(struct task) list;
  struct interner ids, names;
  uint32_t recent[2]; /* The tasks that were asked for last. */
  struct shared_space *kernel;
  uint32_t last_version;
  size_t mapping_count;
  uint32_t ended[TASKS_ENDED_KEPT];
  size_t ended_count;
};

/* The number in `list` of a process or thread, which is added if it is new. */
uint32_t tasks_find(struct tasks *tasks, uint32_t id);

/* The number in `names` of a thread's name, which is made up if the recording gave none. */
uint32_t tasks_name_of(struct tasks *tasks, uint32_t thread);

/* Null if nothing is mapped for `pid` in that mode. Lasts until the next record is applied. */
const struct shared_space *tasks_space(struct tasks *tasks, uint32_t pid, enum perf_mode mode);

/* A mapping of no module only removes what it overlaps. Fails past the limits above. */
MUST_USE struct error *tasks_map(struct tasks *tasks, uint32_t pid, enum perf_mode mode,
                                 struct mapping mapping);

void tasks_rename(struct tasks *tasks, const struct perf_record *comm);
void tasks_fork(struct tasks *tasks, const struct perf_record *fork);
void tasks_exit(struct tasks *tasks, const struct perf_record *exit);

void tasks_deinit(struct tasks *tasks);
