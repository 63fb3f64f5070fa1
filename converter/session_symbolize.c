/* The part of a session that gives locations their frames, and judges which a compiler can use. */
#include "converter/session.h"

#include "converter/binary_symbolizer.h"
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
  size_t count;
  struct binary *binary;
  struct frame_chain *chains;
  struct error *err;
  struct frame **frames;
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

static void settle(struct settling *batch) {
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
      warn_of_line_tables(session, batch->binary, batch->chains[i]);
  free((void *)batch->frames);
}

static void find_chains(void *context, size_t index, unsigned worker) {
  (void)worker;
  struct settling *batch = (struct settling *)context + index;
  batch->err = binary_symbolizer_open(batch->session, batch->binary);
  if (batch->err)
    return;
  uint64_t *addrs = memory_array(batch->count, sizeof *addrs);
  for (size_t i = 0; i < batch->count; i++)
    addrs[i] = batch->session->code.locations.items[batch->pending[i].value].addr;
  batch->chains = memory_zeroed(batch->count, sizeof *batch->chains);
  batch->err = symbolizer_resolve(batch->binary->symbolizer, addrs, batch->count, batch->chains);
  free(addrs);
}

static struct error *finish_batch(struct settling *batch) {
  const struct job *job = batch->session->job;
  struct error *err = binary_symbolizer_report(batch->session, batch->binary, batch->err);
  if (err)
    return err;
  settle(batch);
  const struct object *debug = symbolizer_debug_object(batch->binary->symbolizer);
  if (!job->output_dir && debug)
    object_release_pages(debug, job->threads);
  return NULL;
}

/* The batches are of different binaries. */
static struct error *resolve(struct settling *batches, size_t count, unsigned threads) {
  parallel_for(threads, count, find_chains, batches);
  struct error *err = NULL;
  for (struct settling *batch = batches; batch < batches + count; batch++) {
    if (err)
      error_destroy(batch->err);
    else
      err = finish_batch(batch);
    free(batch->chains);
  }
  return err;
}

/* A few binaries at a time: the debug info of each stays in memory until its batch is finished. */
static struct error *resolve_pending(struct session *session, const keyed_list *pending) {
  enum { BINARIES_PER_THREAD = 4 };
  unsigned threads = parallel_thread_count(session->job->threads);
  VEC(struct settling) batches = {0};
  struct error *err = NULL;
  for (size_t start = 0, end; !err && start < pending->count; start = end) {
    const struct keyed *first = &pending->items[start];
    end = keyed_count_up_to(pending->items, pending->count, first->key);
    vec_push(&batches, (struct settling){session, first, end - start,
                                         .binary = session->binaries.list.items[first->key]});
    if (end == pending->count || batches.count == (size_t)threads * BINARIES_PER_THREAD) {
      err = resolve(batches.items, batches.count, threads);
      batches.count = 0;
    }
  }
  vec_deinit(&batches);
  return err;
}

struct error *session_symbolize(struct session *session) {
  struct code_table *code = &session->code;
  keyed_list pending = {0}; /* Locations, by binary. */
  for (size_t i = session->settled_count; i < code->locations.count; i++) {
    struct location *location = &code->locations.items[i];
    const struct binary *binary = session_binary_of(session, location->module);
    if (location->state == LOCATION_PENDING && binary)
      vec_push(&pending, (struct keyed){binary->number, i});
    else if (location->state == LOCATION_PENDING)
      location->state = LOCATION_NO_BINARY;
  }
  keyed_sort(pending.items, pending.count);

  struct error *err = resolve_pending(session, &pending);
  vec_deinit(&pending);

  while (session->settled_count < code->locations.count &&
         code->locations.items[session->settled_count].state != LOCATION_PENDING) {
    const struct location *location = &code->locations.items[session->settled_count++];
    if (location->module != NO_INDEX)
      stats_of_module(&session->stats, location->module)->locations[location->state]++;
  }
  return err;
}
