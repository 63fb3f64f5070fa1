/* profconv's C library: converting profiles, and turning code addresses into source frames.
 *
 * Compile and link with `pkg-config --cflags --libs profconv`, or in CMake with
 * find_package(profconv) and the target profconv::profconv.
 *
 * Errors. A function that can fail returns an error, which is null on success and which the caller
 * destroys. The library prints nothing, installs no signal handler, and ends the process only when
 * memory runs out.
 *
 * Options. Zero a struct, set `size` to its sizeof, and then set what you need: zero is always the
 * default. Later versions add fields at the end, and `size` keeps old callers working. A list of
 * strings ends with a null pointer, and may itself be null.
 *
 * Threads. Calls may run at once, except for two on one symbolizer. */
#ifndef PROFCONV_H
#define PROFCONV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PROFCONV_API __attribute__((visibility("default")))

/* "MAJOR.MINOR.PATCH" */
PROFCONV_API const char *profconv_version(void);

struct profconv_error;

/* One line that reads "FILE: cause; remedy". It lives as long as the error. */
PROFCONV_API const char *profconv_error_message(const struct profconv_error *error);

/* Accepts null. */
PROFCONV_API void profconv_error_destroy(struct profconv_error *error);

/* Called on the thread that called the library. `message` lives until it returns. */
typedef void profconv_warning_handler(void *context, const char *message);

/* Converting */

enum profconv_format {
  PROFCONV_FORMAT_DEFAULT, /* Indexed for heap profiles, and sample for perf.data. */
  PROFCONV_FORMAT_INDEXED,
  PROFCONV_FORMAT_YAML,
  PROFCONV_FORMAT_SAMPLE,
  PROFCONV_FORMAT_SAMPLE_TEXT,
  PROFCONV_FORMAT_PPROF,
  PROFCONV_FORMAT_FOLDED,
  PROFCONV_FORMAT_HTML
};

/* Each field means what the option of `profconv convert` beside it does. */
struct profconv_convert_options {
  size_t size;
  const char *const *inputs; /* Files and folders. */
  const uint32_t *weights;   /* One for each input; null counts each once. */
  const char *output;        /* --output. Set this or the next. */
  const char *output_dir;    /* --output-dir */
  const char *stats;         /* --stats */

  const char *const *binaries;      /* --profiled-binary */
  const char *const *binary_dirs;   /* --binary-dir */
  const char *const *debug_dirs;    /* --debug-file-directory */
  const char *const *runtime_files; /* --runtime-file */
  const char *dwp;                  /* --dwp */
  const char *event;                /* --event */

  enum profconv_format format; /* --format */
  unsigned clang_version;      /* --clang-version */
  unsigned memprof_version;    /* --memprof-version, 2 to 4. Section 0 is clang_version 17. */
  unsigned threads;            /* --num-threads */
  bool full_schema;            /* --memprof-full-schema */
  bool skip_bad_inputs;        /* --failure-mode=all */
  bool use_debuginfod;         /* --debuginfod */

  profconv_warning_handler *warn;
  void *warn_context;
};

/* Merges the inputs and writes the output, which a failed conversion leaves as it was. */
PROFCONV_API struct profconv_error *
profconv_convert(const struct profconv_convert_options *options);

/* Symbolizing */

struct profconv_symbolizer_options {
  size_t size;
  const char *const *debug_dirs; /* --debug-file-directory */
  const char *dwp;               /* --dwp */
  unsigned threads;              /* --num-threads */
  bool use_debuginfod;           /* --debuginfod */
  bool demangle;                 /* Give names as people read them, not as the linker does. */

  profconv_warning_handler *warn;
  void *warn_context;
};

struct profconv_frame {
  const char *function; /* Null if unknown. */
  const char *file;     /* Null if unknown. */
  uint32_t line, column, discriminator;
  uint32_t start_line; /* Where the function is declared. Any of the numbers is 0 if unknown. */
};

/* The source of one address: its function last, after those that were inlined into it. */
struct profconv_location {
  const struct profconv_frame *frames;
  size_t frame_count;  /* 0 if nothing is known about the address. */
  bool has_debug_info; /* If not, a frame may still come from a symbol or a line table. */
};

struct profconv_symbolizer;

/* Opens an ELF program or library and finds its debug info, the lack of which is not an error.
 * `options` may be null, and need not outlive the call. On failure `*symbolizer` is null. */
PROFCONV_API struct profconv_error *
profconv_symbolizer_create(const char *path, const struct profconv_symbolizer_options *options,
                           struct profconv_symbolizer **symbolizer);

/* Fills locations[i] for addresses[i]. These are addresses in the file, as `nm` prints them; take 1
 * from a return address. They may repeat and come in any order, and one call for all is the
 * fastest. The frames live until the next call on this symbolizer. */
PROFCONV_API struct profconv_error *profconv_symbolize(struct profconv_symbolizer *symbolizer,
                                                       const uint64_t *addresses, size_t count,
                                                       struct profconv_location *locations);

/* Accepts null. */
PROFCONV_API void profconv_symbolizer_destroy(struct profconv_symbolizer *symbolizer);

#ifdef __cplusplus
}
#endif

#endif
