/* The part of a session that gives locations their frames, and judges which a compiler can use. */
#include "converter/session.h"

#include <string.h>

/* The files of the MemProf runtime that define allocation functions and interceptors. */
static const char *const runtime_files[] = {
    "memprof_malloc_linux.cpp",
    "memprof_interceptors.cpp",
    "memprof_new_delete.cpp",
    "memprof_interceptors_memintrinsics.cpp",
    "sanitizer_common_interceptors.inc",
    "sanitizer_common_interceptors_memintrinsics.inc",
};

struct pending {
  uint32_t module, location;
};

static bool is_runtime_file(const struct job *job, const char *path) {
  const char *name = basename(path);
  for (size_t i = 0; i < COUNT_OF(runtime_files); i++)
    if (strcmp(name, runtime_files[i]) == 0)
      return true;
  for (size_t i = 0; i < job->runtime_files.count; i++)
    if (strcmp(name, basename(job->runtime_files.items[i])) == 0)
      return true;
  return false;
}

/* Line tables alone describe no function but those that have inlined calls, and those by their
 * plain names and without a first line. Functions that the compiler makes up lack a first line
 * under any flags: they have reserved names, or are GCC's lambdas. */
static bool has_only_line_tables(struct frame_chain chain) {
  if (chain.status != CHAIN_FOUND)
    return chain.status == CHAIN_NO_FUNCTION && !chain.unit_has_start_lines;
  bool has_ordinary_name = false;
  for (uint32_t i = 0; i < chain.count; i++) {
    const char *name = chain.frames[i].name;
    if (chain.frames[i].start_line)
      return false;
    has_ordinary_name |= name && !strchr("_.", name[0]) && strcmp(name, "operator()") != 0;
  }
  return has_ordinary_name;
}

static enum location_state judge(const struct job *job, struct frame_chain chain) {
  if (chain.status == CHAIN_NO_UNIT)
    return LOCATION_NO_DEBUG_INFO;
  if (chain.count && chain.frames[0].file && is_runtime_file(job, chain.frames[0].file))
    return LOCATION_RUNTIME;
  return chain.status != CHAIN_FOUND || has_only_line_tables(chain) ? LOCATION_INCOMPLETE
                                                                    : LOCATION_RESOLVED;
}

/* Whether the user could compile this source file again with other flags. */
static bool is_users_source(const char *path) {
  const char *extension = strrchr(path, '.');
  return !(extension && strcasecmp(extension, ".s") == 0) && !strstr(path, "compiler-rt/");
}

static void warn_of_line_tables(struct session *session, struct binary *binary,
                                struct frame_chain chain) {
  const char *file = chain.count ? chain.frames[chain.count - 1].file : NULL;
  if (binary->warned || session->audience != FOR_COMPILER || !file || !is_users_source(file))
    return;
  binary->warned = true;
  report_warning(&session->job->reporter,
                 "%s: the debug info of %s, and of any file built like it, lacks the names and "
                 "lines that clang matches, so its frames are dropped; compile it with -g, or add "
                 "-fdebug-info-for-profiling",
                 object_path(binary->object), file);
}

static void settle(struct session *session, struct binary *binary, uint32_t location,
                   struct frame_chain chain, struct frame *scratch) {
  enum location_state state = judge(session->job, chain);
  if (state == LOCATION_INCOMPLETE && has_only_line_tables(chain))
    warn_of_line_tables(session, binary, chain);
  for (uint32_t i = 0; i < chain.count; i++) {
    struct source_frame from = chain.frames[i];
    scratch[i] = (struct frame){.name = from.name,
                                .file = from.file,
                                .line = from.line,
                                .column = from.column,
                                .discriminator = from.discriminator,
                                .start_line = from.start_line,
                                .is_inline = i + 1 < chain.count};
  }
  code_table_set_frames(&session->code, location, state, scratch, chain.count);
}

static void depend_on_debug_files(struct session *session, const struct symbolizer *symbolizer) {
  const string_list *files = symbolizer_files_used(symbolizer);
  for (size_t i = 0; i < files->count; i++)
    session_depend_on(session, files->items[i]);
}

struct error *session_symbolizer(struct session *session, struct binary *binary,
                                 struct symbolizer **symbolizer) {
  const struct job *job = session->job;
  bool for_people = session->audience == FOR_PEOPLE;
  struct symbolizer_options options = {.search = &job->debug_search,
                                       .reporter = &job->reporter,
                                       .threads = job->threads,
                                       .symbols = for_people ? SYMBOLS_FALLBACK : SYMBOLS_NEVER,
                                       .full_paths = for_people,
                                       .keep_units = job->output_dir != NULL};
  bool is_new = !binary->symbolizer;
  struct error *err =
      is_new ? symbolizer_create(binary->object, &options, &binary->symbolizer) : NULL;
  if (err)
    return err;
  *symbolizer = binary->symbolizer;
  depend_on_debug_files(session, *symbolizer);
  if (!for_people && binary->named)
    return symbolizer_require_debug_info(*symbolizer);
  if (is_new && (!for_people || binary->named))
    report_error_as_warning(&job->reporter, symbolizer_require_debug_info(*symbolizer));
  return NULL;
}

static struct error *resolve(struct session *session, struct binary *binary,
                             const struct pending *pending, size_t count) {
  struct symbolizer *symbolizer = NULL;
  struct error *err = session_symbolizer(session, binary, &symbolizer);
  if (err)
    return err;
  uint64_t *addrs = memory_array(count, sizeof *addrs);
  struct frame_chain *chains = memory_zeroed(count, sizeof *chains);
  for (size_t i = 0; i < count; i++)
    addrs[i] = session->code.locations.items[pending[i].location].addr;
  err = symbolizer_resolve(symbolizer, addrs, count, chains);
  VEC(struct frame) scratch = {0};
  for (size_t i = 0; !err && i < count; i++) {
    vec_reserve(&scratch, chains[i].count);
    settle(session, binary, pending[i].location, chains[i], scratch.items);
  }
  depend_on_debug_files(session, symbolizer);
  vec_deinit(&scratch);
  free(chains);
  free(addrs);
  return err;
}

static int compare_pending(const void *left, const void *right) {
  const struct pending *a = left;
  const struct pending *b = right;
  return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->location, b->location);
}

struct error *session_symbolize(struct session *session) {
  struct code_table *code = &session->code;
  VEC(struct pending) pending = {0};
  for (size_t i = session->settled_count; i < code->locations.count; i++) {
    struct location *location = &code->locations.items[i];
    if (location->state == LOCATION_PENDING && session_binary_of(session, location->module))
      vec_push(&pending, (struct pending){location->module, (uint32_t)i});
    else if (location->state == LOCATION_PENDING)
      location->state = LOCATION_NO_BINARY;
  }
  vec_sort(&pending, compare_pending);

  struct error *err = NULL;
  for (size_t start = 0, end = 1; !err && start < pending.count; start = end++) {
    struct binary *binary = session_binary_of(session, pending.items[start].module);
    while (end < pending.count && session_binary_of(session, pending.items[end].module) == binary)
      end++;
    err = resolve(session, binary, pending.items + start, end - start);
  }
  vec_deinit(&pending);

  while (session->settled_count < code->locations.count &&
         code->locations.items[session->settled_count].state != LOCATION_PENDING) {
    const struct location *location = &code->locations.items[session->settled_count++];
    if (location->module != NO_INDEX)
      stats_of_module(&session->stats, location->module)->locations[location->state]++;
  }
  return err;
}
