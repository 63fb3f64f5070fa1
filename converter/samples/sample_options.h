/* What a user can choose about perf.data inputs. All zeros is the default. Strings are borrowed. */
#pragma once

#include "formats/base/memory.h"

typedef VEC(uint32_t) pid_list;

struct sample_options {
  const char *event;        /* Null stands for the first that has samples. */
  pid_list pids;            /* Empty stands for all. */
  string_list comms;        /* Thread names; empty stands for all. */
  const char *symfs;        /* The folder that recorded paths are relative to. */
  const char *build_id_dir; /* perf's cache; null stands for ~/.debug. */
  const char *jit_dir;      /* Holds perf-PID.map; null stands for /tmp. */
  const char *kallsyms, *vmlinux;
};

void sample_options_deinit(struct sample_options *options);
