#include "converter/cli/command.h"

#include <ctype.h>
#include <string.h>

static struct error *add_pids(void *target, const char *value) {
  pid_list *pids = target;
  for (const char *next = value;; next++) {
    next += strspn(next, " \t");
    char *end;
    unsigned long long pid = strtoull(next, &end, 10);
    bool valid = isdigit((unsigned char)*next) && pid <= INT32_MAX;
    next = end + strspn(end, " \t");
    if (!valid || (*next && *next != ','))
      return error_create("'%s' is not a list of process ids; write it like 1234,5678", value);
    vec_push(pids, (uint32_t)pid);
    if (!*next)
      return NULL;
  }
}

#define FIELD(name) offsetof(struct job, samples.name)

static const struct cli_option options[] = {
    {.name = "event",
     .value = "NAME",
     .help = "Use the samples of this event (default: the first that has samples)",
     .kind = OPTION_TEXT,
     .offset = FIELD(event)},
    {.name = "pid",
     .value = "PID,...",
     .help = "Use only the samples of these processes; may be repeated",
     .kind = OPTION_CALL,
     .offset = FIELD(pids),
     .apply = add_pids},
    {.name = "comm",
     .value = "NAME",
     .help = "Use only the samples of threads with this name; may be repeated",
     .kind = OPTION_LIST,
     .offset = FIELD(comms)},
    {.name = "symfs",
     .value = "DIR",
     .help = "Look for the recorded paths under this folder instead of /",
     .kind = OPTION_TEXT,
     .offset = FIELD(symfs)},
    {.name = "buildid-dir",
     .value = "DIR",
     .help = "perf's build-id cache (default: ~/.debug)",
     .kind = OPTION_TEXT,
     .offset = FIELD(build_id_dir)},
    {.name = "jit-dir",
     .value = "DIR",
     .help = "The folder with the perf-PID.map files that name JIT code (default: /tmp)",
     .kind = OPTION_TEXT,
     .offset = FIELD(jit_dir)},
    {.name = "kallsyms",
     .value = "FILE",
     .help = "Name kernel code from this copy of /proc/kallsyms",
     .kind = OPTION_TEXT,
     .offset = FIELD(kallsyms)},
    {.name = "vmlinux",
     .value = "FILE",
     .help = "Name kernel code from this kernel image",
     .kind = OPTION_TEXT,
     .offset = FIELD(vmlinux)},
};

const struct option_group perf_options = {"perf.data inputs", options, COUNT_OF(options)};
