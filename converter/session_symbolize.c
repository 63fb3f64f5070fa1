/* The part of a session that gives locations their frames, and judges which a compiler can use. */
#include "converter/session.h"

#include "formats/base/keyed.h"
#include "formats/base/parallel.h"
#include "formats/model/function_guid.h"

/* The files of the MemProf runtime that define allocation functions and interceptors. */
static const char *const runtime_files[] = {
    "memprof_malloc_linux.cpp",
    "memprof_interceptors.cpp",
    "memprof_new_delete.cpp",
    "memprof_interceptors_memintrinsics.cpp",
    "sanitizer_common_interceptors.inc",
    "sanitizer_common_interceptors_memintrinsics.inc",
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

/* One binary's batch. Each location is the value of one of `pending`. */
struct settling {
  struct session *session;
  const struct keyed *pending;
  const struct frame_chain *chains;
  struct frame **frames;
  size_t count;
};

/* Most frames repeat a string that was seen a moment ago, at the same address. */
struct memo {
  const char *text, *interned;
  uint64_t guid;
};

enum { MEMO_BITS = 11, LOCATIONS_PER_TASK = 1024 };

static struct memo *memo_for(struct memo *memos, const char *text) {
  struct memo *memo = &memos[((uintptr_t)text * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - MEMO_BITS)];
  if (memo->text != text)
    *memo = (struct memo){.text = text};
  return memo;
}

static struct frame frame_from(struct source_frame from, struct memo *memos) {
  struct frame frame = {.name = from.name,
                        .file = from.file,
                        .line = from.line,
                        .column = from.column,
                        .discriminator = from.discriminator,
                        .start_line = from.start_line};
  if (from.name) {
    struct memo *memo = memo_for(memos, from.name);
    frame.guid = memo->guid = memo->guid ? memo->guid : function_guid(from.name);
    frame.line_offset = (uint16_t)(from.line - from.start_line);
  }
  return frame;
}

static void settle_part(void *context, size_t task, unsigned worker) {
  (void)worker;
  const struct settling *batch = context;
  struct location *locations = batch->session->code.locations.items;
  struct memo *memos = memory_zeroed(1 << MEMO_BITS, sizeof *memos);
  for (size_t i = task * LOCATIONS_PER_TASK; i < MIN((task + 1) * LOCATIONS_PER_TASK, batch->count);
       i++) {
    struct frame_chain chain = batch->chains[i];
    locations[batch->pending[i].value].state = judge(batch->session->job, chain);
    for (uint32_t k = 0; k < chain.count; k++) {
      batch->frames[i][k] = frame_from(chain.frames[k], memos);
      batch->frames[i][k].is_inline = k + 1 < chain.count;
    }
  }
  free(memos);
}

static const char *intern(struct code_table *code, struct memo *memos, const char *text) {
  struct memo *memo = memo_for(memos, text);
  return memo->interned = memo->interned ? memo->interned : interner_string(&code->strings, text);
}

static void intern_strings(const struct settling *batch) {
  struct memo *memos = memory_zeroed(1 << MEMO_BITS, sizeof *memos);
  for (size_t i = 0; i < batch->count; i++) {
    for (struct frame *frame = batch->frames[i]; frame < batch->frames[i] + batch->chains[i].count;
         frame++) {
      frame->file = intern(&batch->session->code, memos, frame->file);
      frame->name = intern(&batch->session->code, memos, frame->name);
    }
  }
  free(memos);
}

static void settle(struct settling *batch, struct binary *binary) {
  struct session *session = batch->session;
  batch->frames = (struct frame **)memory_array(batch->count, sizeof *batch->frames);
  for (size_t i = 0; i < batch->count; i++)
    batch->frames[i] = code_table_new_frames(&session->code, (uint32_t)batch->pending[i].value,
                                             batch->chains[i].count);
  parallel_for(session->job->threads, howmany(batch->count, LOCATIONS_PER_TASK), settle_part,
               batch);
  if (session->audience == FOR_PEOPLE)
    intern_strings(batch);
  for (size_t i = 0; i < batch->count; i++)
    if (session->code.locations.items[batch->pending[i].value].state == LOCATION_INCOMPLETE &&
        has_only_line_tables(batch->chains[i]))
      warn_of_line_tables(session, binary, batch->chains[i]);
  free((void *)batch->frames);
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
                             const struct keyed *pending, size_t count) {
  struct symbolizer *symbolizer = NULL;
  struct error *err = session_symbolizer(session, binary, &symbolizer);
  if (err)
    return err;
  uint64_t *addrs = memory_array(count, sizeof *addrs);
  struct frame_chain *chains = memory_zeroed(count, sizeof *chains);
  for (size_t i = 0; i < count; i++)
    addrs[i] = session->code.locations.items[pending[i].value].addr;
  err = symbolizer_resolve(symbolizer, addrs, count, chains);
  if (!err)
    settle(&(struct settling){session, pending, chains, .count = count}, binary);
  if (!session->job->output_dir && symbolizer_debug_object(symbolizer))
    object_release_pages(symbolizer_debug_object(symbolizer), session->job->threads);
  depend_on_debug_files(session, symbolizer);
  free(chains);
  free(addrs);
  return err;
}

struct error *session_symbolize(struct session *session) {
  struct code_table *code = &session->code;
  keyed_list pending = {0}; /* Locations, by module. */
  for (size_t i = session->settled_count; i < code->locations.count; i++) {
    struct location *location = &code->locations.items[i];
    if (location->state == LOCATION_PENDING && session_binary_of(session, location->module))
      vec_push(&pending, (struct keyed){location->module, i});
    else if (location->state == LOCATION_PENDING)
      location->state = LOCATION_NO_BINARY;
  }
  keyed_sort(pending.items, pending.count);

  struct error *err = NULL;
  for (size_t start = 0, end = 1; !err && start < pending.count; start = end++) {
    struct binary *binary = session_binary_of(session, (uint32_t)pending.items[start].key);
    while (end < pending.count &&
           session_binary_of(session, (uint32_t)pending.items[end].key) == binary)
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
