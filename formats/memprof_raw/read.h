/* Reading what a program built with -fmemory-profile writes: raw versions 1 to 5. */
#pragma once

#include "formats/base/stream.h"
#include "formats/model/heap_profile.h"

#define RAW_MAGIC UINT64_C(0xff6d70726f667281)

enum { RAW_FIRST_VERSION_WITH_IDS = 3 };

/* One executable mapping of the profiled process. */
struct raw_segment {
  uint64_t start, end; /* Runtime addresses. */
  uint64_t offset;     /* The load bias; before version 3, the mapping's file offset. */
  struct build_id build_id;
};

/* The head of one dump. The main program's segment comes first. */
struct raw_dump {
  unsigned version;
  const struct raw_segment *segments;
  size_t segment_count;
  uint64_t stack_count, cut_stack_count; /* Set for end_dump only. */
  bool lacks_frame_pointers;
};

/* The reader knows neither binaries nor address spaces: its caller places each PC. */
struct raw_visitor {
  struct error *(*begin_dump)(void *context, const struct raw_dump *dump);
  /* The location of a PC of the current dump, which the runtime has already moved into its call.
   * Asked about once for each distinct PC, in the order of the file, by one thread at a time. */
  uint32_t (*locate)(void *context, uint64_t runtime_addr);
  struct error *(*end_dump)(void *context, const struct raw_dump *dump);
  void *context;
};

/* Adds every dump of `stream` to `profile`, which after a failure holds a part of them. */
MUST_USE struct error *raw_read(struct stream *stream, const struct raw_visitor *visitor,
                                unsigned threads, struct heap_profile *profile);
