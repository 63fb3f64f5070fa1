/* Everything that a user asked for. The command line and the C library both fill one in. */
#pragma once

#include "converter/samples/sample_options.h"
#include "converter/views/view_options.h"
#include "formats/model/heap_block.h"
#include "symbolize/symbolizer.h"

/* One profile to read. Folders and lists have been expanded by now. */
struct job_input {
  const char *path; /* "-" is standard input. */
  uint32_t weight;  /* At least 1. */
};

enum failure_mode {
  FAIL_IF_ANY, /* A bad input fails the job. */
  FAIL_IF_ALL, /* A bad input is named and skipped, unless none is left. */
  FAIL_NEVER,  /* The same; with none left there is still nothing to write. */
};

enum output_format {
  OUTPUT_DEFAULT, /* What the compiler reads: indexed for heaps, sample for perf.data. */
  OUTPUT_INDEXED,
  OUTPUT_YAML,
  OUTPUT_SAMPLE,
  OUTPUT_SAMPLE_TEXT,
  OUTPUT_PPROF,
  OUTPUT_FOLDED,
  OUTPUT_HTML,
};

enum { SECTION_UNCHOSEN = -1 };

/* Strings are borrowed. */
struct job {
  VEC(struct job_input) inputs;
  enum failure_mode failure_mode;

  string_list binaries;
  string_list binary_dirs;
  struct debug_search debug_search;
  string_list runtime_files; /* Base names, besides the built-in ones. */

  const char *output_path; /* One of these two is set for a conversion. */
  const char *output_dir;
  enum output_format format;
  int section_version;    /* 0, 2, 3, 4 or SECTION_UNCHOSEN. */
  unsigned clang_release; /* 0 if unchosen. */
  bool previous_container;
  bool full_schema;
  bool random_hotness;
  unsigned random_hotness_seed; /* 0 picks one. */
  struct heap_thresholds thresholds;

  struct sample_options samples;
  struct view_options view;

  unsigned threads; /* 0 is one per core. */
  struct reporter reporter;
};

/* Sets the defaults. */
void job_init(struct job *job);
void job_deinit(struct job *job);
