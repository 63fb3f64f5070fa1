/* The binaries of a run. Each is opened once, however many profiles name it. */
#pragma once

#include "converter/job.h"
#include "formats/base/interner.h"

#include <sys/types.h>

struct binary {
  struct object *object;
  size_t number; /* Its place in the set. */
  bool named;    /* By --profiled-binary. */
  bool matched;  /* Some input that counts has a mapping of it. */
  bool warned;   /* That its debug info lacks what clang needs. */
  dev_t device;
  ino_t inode;
  struct symbolizer *symbolizer; /* Null until session_symbolizer is asked. */
  struct reporter reporter;      /* The symbolizer's. */
  struct interner held_warnings;
};

struct binary_set {
  VEC(struct binary *) list;  /* The named ones come first, in order. */
  struct binary_index *index; /* Of the job's folders; null if it has none. */
  struct interner ids_asked;
  VEC(struct binary *) answers; /* By the numbers of `ids_asked`. */
};

/* Opens the job's named binaries. Deinitialize the set after a failure too. */
MUST_USE struct error *binary_set_init(struct binary_set *set, const struct job *job);
void binary_set_deinit(struct binary_set *set);

/* The binary with this id among those named or, failing that, under the job's folders; or null. Of
 * several files with one id, it is the one with debug info. */
MUST_USE struct error *binary_set_find(struct binary_set *set, const struct job *job,
                                       const struct build_id *build_id, struct binary **binary);

/* Opens a binary that the caller found by other means, unless that file is open already. */
MUST_USE struct error *binary_set_open(struct binary_set *set, const char *path,
                                       struct binary **binary);

/* Whether it was named, yet matched nothing. A stripped copy and its debug file may both be named,
 * and count as one. */
bool binary_is_unused(const struct binary_set *set, const struct binary *binary);

/* False for a debug file, which has the program's headers but not its instructions. */
bool binary_has_code(const struct binary *binary);
