/* A first look at a file, for deciding whether to read it or to overwrite it. */
#pragma once

#include "formats/base/compiler.h"

enum file_content {
  CONTENT_RAW_HEAP_PROFILE,
  CONTENT_HEAP_PROFILE, /* Indexed, or YAML. */
  CONTENT_RECORDING,    /* perf.data. */
  CONTENT_BINARY,       /* ELF, or an archive. */
  CONTENT_TEXT,         /* Other than a profile. */
  CONTENT_UNKNOWN,      /* This includes what is empty, unreadable or not a regular file. */
};

enum file_content file_content_of(const char *path);

static inline bool content_is_heap_profile(enum file_content content) {
  return content == CONTENT_RAW_HEAP_PROFILE || content == CONTENT_HEAP_PROFILE;
}

static inline bool content_is_profile(enum file_content content) {
  return content_is_heap_profile(content) || content == CONTENT_RECORDING;
}

/* The same for all names of one file or folder. */
struct file_identity {
  uint64_t device, inode;
};

/* False, leaving `identity` alone, for "-" and if there is no such file. */
bool file_identity_of(const char *path, struct file_identity *identity);
