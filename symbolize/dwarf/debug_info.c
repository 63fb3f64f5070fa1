#include "symbolize/dwarf/debug_info.h"

#include "formats/base/parallel.h"
#include "symbolize/dwarf/ranges.h"
#include "symbolize/dwarf/split.h"
#include "symbolize/dwarf/unit_index.h"

#include <elf.h>
#include <inttypes.h>

/* Less than this many bytes of units take less time than starting a thread. */
enum { PARALLEL_FROM_BYTES = 64 << 10, ROOTS_PER_TASK = 64, CACHE_LINE_SIZE = 64 };

/* Only the task that has the unit touches this. */
struct unit_state {
  struct split_unit *split; /* Null until a skeleton is first hit. */
  struct unit_index *index; /* Only if units are kept. */
  const char *problem;      /* The first damage found in it. */
  bool unusable;            /* The damage concerns all of it. */
  bool split_noted;
};

struct worker {
  struct dwarf_reader reader;
  range_list unit_ranges;
  char apart[CACHE_LINE_SIZE]; /* From the next worker's. */
};

struct debug_info {
  struct debug_sources sources;
  struct address_space code;
  struct dwarf_file file, supplement;
  struct split_search split_search;
  struct unit_state *states; /* By the unit's index. */
  struct range_map unit_map;
  struct worker *workers;
  unsigned worker_count;
  bool warned_of_damage, warned_of_split;
  struct arena arena;
};

static int compare_starts(const void *a, const void *b) {
  return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

/* Segments will not do: the first may hold both the headers at address 0 and the code. */
static void map_code(struct debug_info *info) {
  VEC(struct mapping) parts = {0};
  size_t count;
  const struct object_section *sections = object_sections(info->sources.holder, &count);
  for (size_t i = 0; i < count; i++)
    if (sections[i].flags & SHF_EXECINSTR)
      vec_push(&parts, (struct mapping){.start = sections[i].elf_addr,
                                        .end = sections[i].elf_addr + sections[i].size});
  vec_sort(&parts, compare_starts);
  for (size_t i = 0; i < parts.count; i++)
    address_space_map(&info->code, parts.items[i]);
  vec_deinit(&parts);
}

static void start_batch(struct debug_info *info, size_t addr_count) {
  enum { WORK_PER_ADDRESS = 1024 };
  uint64_t size =
      dwarf_sections_size(&info->file.sections) + dwarf_sections_size(&info->supplement.sections);
  for (unsigned i = 0; i < info->worker_count; i++)
    info->workers[i].reader.work_left =
        (int64_t)(WORK_FREE + (size * WORK_PER_BYTE) + (addr_count * WORK_PER_ADDRESS));
}

static struct dwarf_reader *reader_of(struct debug_info *info, unsigned worker) {
  struct dwarf_reader *reader = &info->workers[worker].reader;
  reader->problem = NULL;
  return reader;
}

/* Moves the reader's problem, if it has one, to the unit. */
static bool note_problem(struct dwarf_reader *reader, struct unit_state *state) {
  const char *problem = reader->problem;
  if (!state->problem)
    state->problem = problem;
  reader->problem = NULL;
  return problem != NULL;
}

static void warn_of_damage(struct debug_info *info, size_t unit) {
  if (!info->states[unit].problem || info->warned_of_damage)
    return;
  info->warned_of_damage = true;
  report_warning(info->sources.options->reporter,
                 "%s: the debug info unit at offset %#" PRIx64 " has %s, so its frames are "
                 "missing, as are those of any other damaged unit; build the binary again",
                 object_path(info->sources.holder), info->file.units.items[unit].offset,
                 info->states[unit].problem);
}

static void note_split(struct debug_info *info, struct unit_state *state) {
  const struct split_unit *split = state->split;
  if (!split || state->split_noted)
    return;
  state->split_noted = true;
  if (split->object)
    vec_push(info->sources.files_used, object_path(split->object));
  if (split->unit || info->warned_of_split)
    return;
  info->warned_of_split = true;
  report_warning(info->sources.options->reporter,
                 "%s: split debug info is missing, and with it the frames of its unit; tried %s; "
                 "restore the .dwo files, or name their package with --dwp",
                 object_path(info->sources.binary), split->misses);
}

static struct error *check_work(const struct debug_info *info) {
  for (unsigned i = 0; i < info->worker_count; i++)
    if (info->workers[i].reader.work_left < 0)
      return error_create("%s: the debug info refers to the same data over and over, past the "
                          "limit of %d steps for each of its bytes; build the binary again",
                          object_path(info->sources.holder), WORK_PER_BYTE);
  return NULL;
}

struct root_job {
  struct debug_info *info;
  VEC(uint32_t) units;
};

static void read_root_ranges(void *context, size_t task, unsigned worker) {
  const struct root_job *job = context;
  struct debug_info *info = job->info;
  struct dwarf_reader *reader = reader_of(info, worker);
  size_t end = MIN((task + 1) * ROOTS_PER_TASK, job->units.count);
  for (size_t i = task * ROOTS_PER_TASK; i < end && reader->work_left >= 0; i++) {
    uint32_t unit = job->units.items[i];
    const struct unit_root *root = unit_root(reader, &info->file.units.items[unit]);
    if (root)
      entry_ranges(reader, &root->entry, unit, &info->workers[worker].unit_ranges);
    note_problem(reader, &info->states[unit]);
  }
}

/* A unit has the ranges that .debug_aranges gives it, or else those of its first entry. */
static struct error *map_units(struct debug_info *info) {
  size_t unit_count = info->file.units.count;
  range_list *ranges = &info->workers[0].unit_ranges;
  bool *listed = memory_zeroed(unit_count, sizeof *listed);
  aranges_read(reader_of(info, 0), &info->file, listed, ranges);
  struct root_job job = {.info = info};
  for (uint32_t i = 0; i < unit_count; i++)
    if (!listed[i])
      vec_push(&job.units, i);
  free(listed);

  start_batch(info, 0);
  parallel_for(info->worker_count, howmany(job.units.count, ROOTS_PER_TASK), read_root_ranges,
               &job);
  for (unsigned i = 1; i < info->worker_count; i++) {
    range_list *more = &info->workers[i].unit_ranges;
    vec_append(ranges, more);
    vec_deinit(more);
  }
  struct error *err = check_work(info);
  if (!err)
    info->unit_map = range_map_shared(ranges, unit_count, &info->arena);
  for (size_t i = 0; i < job.units.count && !err; i++)
    warn_of_damage(info, job.units.items[i]);
  vec_deinit(ranges);
  vec_deinit(&job.units);
  return err;
}

static struct error *load_file(const struct debug_info *info, const struct object *object,
                               struct dwarf_file *file) {
  struct error *err =
      dwarf_sections_load(&file->sections, object, SECTIONS_PLAIN, info->worker_count);
  if (err)
    return err;
  dwarf_file_list_units(file);
  if (file->has_damaged_header)
    report_warning(info->sources.options->reporter,
                   "%s: a debug info unit has a damaged header or an unknown version, so its "
                   "frames are missing; build the binary again",
                   object_path(object));
  return NULL;
}

/* Without its package, a unit may still be found in its .dwo file. */
static void open_package(struct debug_info *info) {
  struct dwarf_package *package = &info->split_search.package;
  report_error_as_warning(
      info->sources.options->reporter,
      dwarf_package_open(package, info->sources.package_path, info->worker_count));
  if (package->object)
    vec_push(info->sources.files_used, object_path(package->object));
}

struct error *debug_info_create(const struct debug_sources *sources, struct debug_info **out) {
  struct debug_info *info = memory_zeroed(1, sizeof *info);
  info->sources = *sources;
  info->split_search.binaries[0] = object_path(sources->binary);
  info->split_search.binaries[1] = object_path(sources->holder);
  info->worker_count = parallel_thread_count(sources->options->threads);
  info->workers = memory_zeroed(info->worker_count, sizeof *info->workers);
  for (unsigned i = 0; i < info->worker_count; i++)
    info->workers[i].reader.code = &info->code;
  map_code(info);

  struct error *err = load_file(info, sources->holder, &info->file);
  info->states = memory_zeroed(info->file.units.count, sizeof *info->states);
  if (!err && sources->supplement) {
    err = load_file(info, sources->supplement, &info->supplement);
    info->file.supplement = &info->supplement;
  }
  if (!err)
    err = map_units(info);
  if (err) {
    debug_info_destroy(info);
    return err;
  }
  if (sources->package_path)
    open_package(info);
  *out = info;
  return NULL;
}

void debug_info_destroy(struct debug_info *info) {
  if (!info)
    return;
  for (size_t i = 0; i < info->file.units.count; i++)
    if (info->states[i].split)
      split_unit_close(info->states[i].split);
  for (unsigned i = 0; i < info->worker_count; i++)
    reader_deinit(&info->workers[i].reader);
  dwarf_package_close(&info->split_search.package);
  dwarf_file_deinit(&info->file);
  dwarf_file_deinit(&info->supplement);
  address_space_deinit(&info->code);
  arena_deinit(&info->arena);
  free(info->states);
  free(info->workers);
  free(info);
}

/* One unit's share of a batch. */
struct task {
  uint32_t unit;
  const struct keyed *hits; /* The value of each is the index of an address. */
  size_t hit_count;
  function_list functions;
};

struct batch {
  struct debug_info *info;
  const uint64_t *elf_addrs;
  struct frame_chain *chains;
  keyed_list hits;        /* By unit. */
  VEC(struct task) tasks; /* By unit. */
  struct keyed *order;    /* The tasks, largest first. */
};

/* Within a unit the addresses are sorted, so that each lookup finds the last one's data cached. */
static void plan_tasks(struct batch *batch, size_t addr_count) {
  struct keyed *hits = vec_extend(&batch->hits, addr_count);
  for (size_t i = 0; i < addr_count; i++)
    hits[i] = (struct keyed){batch->elf_addrs[i], i};
  keyed_sort(hits, addr_count);
  size_t count = 0;
  for (size_t i = 0; i < addr_count; i++) {
    uint32_t unit = range_map_find(&batch->info->unit_map, hits[i].key);
    if (unit != NO_INDEX)
      hits[count++] = (struct keyed){unit, hits[i].value};
  }
  keyed_sort(hits, count);
  for (size_t i = 0; i < count; i++) {
    if (!i || hits[i].key != hits[i - 1].key)
      vec_push(&batch->tasks, (struct task){.unit = (uint32_t)hits[i].key, .hits = &hits[i]});
    batch->tasks.items[batch->tasks.count - 1].hit_count++;
  }
}

static struct error *run_tasks(struct batch *batch, void (*run)(void *, size_t, unsigned)) {
  enum { BYTES_PER_HIT = 256 }; /* A lookup takes about as long as walking this much. */
  struct debug_info *info = batch->info;
  size_t count = batch->tasks.count;
  batch->order = memory_array(count, sizeof *batch->order);
  uint64_t total_size = 0;
  for (size_t i = 0; i < count; i++) {
    const struct task *task = &batch->tasks.items[i];
    const struct dwarf_unit *unit = &info->file.units.items[task->unit];
    uint64_t size = unit->end - unit->offset + (task->hit_count * BYTES_PER_HIT);
    batch->order[i] = (struct keyed){~size, i};
    total_size += size;
  }
  keyed_sort(batch->order, count);
  start_batch(info, batch->hits.count);
  parallel_for(total_size < PARALLEL_FROM_BYTES ? 1 : info->worker_count, count, run, batch);
  free(batch->order);

  struct error *err = check_work(info);
  for (size_t i = 0; i < count && !err; i++) {
    warn_of_damage(info, batch->tasks.items[i].unit);
    note_split(info, &info->states[batch->tasks.items[i].unit]);
  }
  return err;
}

/* The unit that holds the entries of unit `number`; null at damage. A skeleton whose other half is
 * missing stands in for it, since it has the lines and may have the inlined calls. */
static struct dwarf_unit *open_unit(struct debug_info *info, struct dwarf_reader *reader,
                                    uint32_t number) {
  struct dwarf_unit *unit = &info->file.units.items[number];
  struct unit_state *state = &info->states[number];
  const struct unit_root *root =
      state->unusable || reader->work_left < 0 ? NULL : unit_root(reader, unit);
  if (!root)
    return NULL;
  if (!state->split && unit_is_skeleton(root))
    state->split = split_unit_open(reader, unit, &info->split_search);
  return state->split && state->split->unit ? state->split->unit : unit;
}

static void resolve_in_unit(void *context, size_t turn, unsigned worker) {
  const struct batch *batch = context;
  const struct task *task = &batch->tasks.items[batch->order[turn].value];
  struct debug_info *info = batch->info;
  struct unit_state *state = &info->states[task->unit];
  struct dwarf_reader *reader = reader_of(info, worker);
  struct index_options options = {info->sources.options, info->sources.match_folded_lines};
  struct arena scratch = {0};
  struct arena *arena = options.frames->keep_units ? &reader->arena : &scratch;

  struct unit_index *index = state->index;
  if (!index) {
    struct dwarf_unit *unit = open_unit(info, reader, task->unit);
    index = unit ? unit_index_build(reader, unit, arena) : NULL;
    state->index = options.frames->keep_units ? index : NULL;
    state->unusable = !index;
    note_problem(reader, state);
  }
  struct frame_chain chain = {.status = CHAIN_DAMAGED_UNIT};
  for (size_t i = 0; i < task->hit_count; i++) {
    uint64_t addr = batch->elf_addrs[task->hits[i].value];
    if (index && (!i || addr != batch->elf_addrs[task->hits[i - 1].value])) {
      chain = unit_index_look_up(reader, index, arena, &options, addr);
      if (!note_problem(reader, state) && state->split && !state->split->unit)
        chain.status = CHAIN_MISSING_DWO;
    }
    batch->chains[task->hits[i].value] = chain;
  }
  arena_deinit(&scratch);
}

struct error *debug_info_resolve(struct debug_info *info, const uint64_t *elf_addrs, size_t count,
                                 struct frame_chain *chains) {
  struct batch batch = {.info = info, .elf_addrs = elf_addrs, .chains = chains};
  plan_tasks(&batch, count);
  struct error *err = run_tasks(&batch, resolve_in_unit);
  vec_deinit(&batch.hits);
  vec_deinit(&batch.tasks);
  return err;
}

void debug_info_release_chains(struct debug_info *info) {
  for (unsigned i = 0; i < info->worker_count; i++)
    arena_deinit(&info->workers[i].reader.chain_arena);
}

static void list_in_unit(void *context, size_t turn, unsigned worker) {
  const struct batch *batch = context;
  struct task *task = &batch->tasks.items[batch->order[turn].value];
  struct dwarf_reader *reader = reader_of(batch->info, worker);
  struct dwarf_unit *unit = open_unit(batch->info, reader, task->unit);
  if (unit)
    unit_list_functions(reader, unit, batch->info->sources.options, &task->functions);
  note_problem(reader, &batch->info->states[task->unit]);
}

struct error *debug_info_list_functions(struct debug_info *info, const uint64_t *elf_addrs,
                                        size_t addr_count, function_list *functions) {
  struct batch batch = {.info = info, .elf_addrs = elf_addrs};
  if (elf_addrs)
    plan_tasks(&batch, addr_count);
  for (uint32_t i = 0; !elf_addrs && i < info->file.units.count; i++)
    vec_push(&batch.tasks, (struct task){.unit = i});
  struct error *err = run_tasks(&batch, list_in_unit);
  for (size_t i = 0; i < batch.tasks.count; i++) {
    function_list *found = &batch.tasks.items[i].functions;
    vec_append(functions, found);
    vec_deinit(found);
  }
  vec_deinit(&batch.hits);
  vec_deinit(&batch.tasks);
  return err;
}
