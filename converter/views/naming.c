/* Frames are first given numbers for their spellings, the texts as they were found. Each spelling
 * is then demangled once, and the frames are renumbered by the sorted results. */
#include "converter/views/naming.h"

#include "converter/printable.h"
#include "converter/views/brief_name.h"
#include "formats/base/parallel.h"
#include "formats/model/function_guid.h"
#include "symbolize/demangle.h"

#include <inttypes.h>
#include <string.h>

enum { SPELLINGS_PER_TASK = 512, BUILD_ID_DIGITS_SHOWN = 12 };

static const char unknown_name[] = "[unknown]";

struct spelled_name {
  struct display_name name;
  const char *linkage_name;
  uint32_t spelling;
};

struct found_function {
  const struct source_function *function; /* Null if no binary has it. */
  uint32_t module;
};

struct naming {
  struct stack_names *names;
  const struct code_table *code;
  struct interner wanted_guids;
  struct found_function *found; /* For each of those. */
  struct interner spellings;
  struct named_frame *frames; /* Of all locations. */
  size_t frame_count;
  struct spelled_name *spelled;
  struct arena worker_arenas[PARALLEL_MAX_THREADS];
};

const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash && slash[1] ? slash + 1 : path;
}

static void want_unnamed_functions(struct naming *naming) {
  for (size_t i = 0; i < naming->code->locations.count; i++) {
    const struct location *location = &naming->code->locations.items[i];
    for (uint32_t j = 0; location->state == LOCATION_RESOLVED && j < location->frame_count; j++)
      if (!location->frames[j].name)
        interner_add(&naming->wanted_guids, &location->frames[j].guid, sizeof(uint64_t));
  }
  naming->found = memory_zeroed(naming->wanted_guids.keys.count, sizeof *naming->found);
}

/* An indexed profile names no module, so a binary becomes one by having its functions. */
static uint32_t module_of(struct session *session, struct binary *binary) {
  uint32_t module = code_table_module(&session->code, object_build_id(binary->object),
                                      object_path(binary->object));
  session->code.modules.items[module].is_program |= object_is_program(binary->object);
  return module;
}

static struct error *find_functions(struct naming *naming, struct session *session,
                                    struct binary *binary) {
  struct symbolizer *symbolizer;
  const struct source_function *functions;
  size_t count;
  struct error *err = session_symbolizer(session, binary, &symbolizer);
  if (!err)
    err = symbolizer_list_functions(symbolizer, NULL, 0, &functions, &count);
  if (err)
    return err;
  uint32_t module = NO_INDEX;
  for (size_t i = 0; i < count; i++) {
    if (!functions[i].name)
      continue;
    uint64_t guid = function_guid(functions[i].name);
    uint32_t wanted = interner_find(&naming->wanted_guids, &guid, sizeof guid);
    if (wanted == NO_INDEX)
      continue;
    if (module == NO_INDEX)
      module = module_of(session, binary);
    if (!naming->found[wanted].function)
      naming->found[wanted] = (struct found_function){&functions[i], module};
  }
  if (module == NO_INDEX && !binary->matched)
    report_warning(&session->job->reporter,
                   "%s: its debug info has none of the profile's functions; name the binary that "
                   "was profiled, built with -g",
                   object_path(binary->object));
  return NULL;
}

static uint32_t spell(struct naming *naming, const char *text) {
  return interner_add(&naming->spellings, text, strlen(text));
}

/* Frees `text`. */
static uint32_t spell_owned(struct naming *naming, char *text) {
  uint32_t spelling = spell(naming, text);
  free(text);
  return spelling;
}

static uint32_t file_number(struct stack_names *names, const char *file) {
  if (!file || !*file)
    return NO_INDEX;
  file = printable(&names->arena, file);
  return interner_add(&names->files, file, strlen(file));
}

static uint32_t spell_address(struct naming *naming, const struct location *location) {
  if (location->module == NO_INDEX) /* Mostly not an address at all, but where unwinding ended. */
    return spell(naming, unknown_name);
  const char *module = base_name(naming->names->module_paths[location->module]);
  return spell_owned(naming, memory_printf("%s+0x%" PRIx64, module, location->addr));
}

/* An offset is 16 bits wide, and wraps for a line above its function's first. */
static uint32_t line_at_offset(uint32_t start_line, uint16_t offset) {
  uint32_t above = UINT16_MAX + 1U - offset;
  return offset > INT16_MAX && above <= start_line ? start_line - above : start_line + offset;
}

/* Null if the frame has a name already, or its function was not found. */
static const struct found_function *function_of(const struct naming *naming,
                                                const struct frame *frame) {
  uint32_t wanted =
      frame->name ? NO_INDEX : interner_find(&naming->wanted_guids, &frame->guid, sizeof(uint64_t));
  return wanted != NO_INDEX && naming->found[wanted].function ? &naming->found[wanted] : NULL;
}

static struct named_frame name_frame(struct naming *naming, const struct location *location,
                                     struct frame frame) {
  const struct found_function *found = function_of(naming, &frame);
  if (found) {
    frame.name = found->function->name;
    frame.file = found->function->file;
    frame.start_line = found->function->start_line;
    frame.line = line_at_offset(frame.start_line, frame.line_offset);
  }
  struct named_frame named = {.file = file_number(naming->names, frame.file),
                              .line = frame.line,
                              .column = frame.column,
                              .start_line = frame.start_line,
                              .line_offset = frame.line_offset};
  if (frame.name && *frame.name)
    named.name = spell(naming, frame.name);
  else if (location->state == LOCATION_RESOLVED)
    named.name = spell_owned(naming, memory_printf("0x%016" PRIx64, frame.guid));
  else
    named.name = spell_address(naming, location);
  return named;
}

static void name_modules(struct stack_names *names, const struct code_table *code) {
  names->module_paths =
      (const char **)arena_array(&names->arena, code->modules.count, sizeof(const char *));
  for (size_t i = 0; i < code->modules.count; i++) {
    const struct module *module = &code->modules.items[i];
    names->module_paths[i] =
        *module->path ? printable(&names->arena, module->path)
                      : arena_printf(&names->arena, "[%.*s]", BUILD_ID_DIGITS_SHOWN,
                                     module->build_id.size ? build_id_format(&module->build_id).hex
                                                           : "unknown");
  }
}

static uint32_t shown_frame_count(const struct location *location) {
  return location_is_owner(location) ? 0 : MAX(location->frame_count, 1);
}

static void name_locations(struct naming *naming) {
  struct stack_names *names = naming->names;
  const struct code_table *code = naming->code;
  for (size_t i = 0; i < code->locations.count; i++)
    naming->frame_count += shown_frame_count(&code->locations.items[i]);
  naming->frames = arena_array(&names->arena, naming->frame_count, sizeof *naming->frames);
  names->locations = arena_array(&names->arena, code->locations.count, sizeof *names->locations);

  struct named_frame *next = naming->frames;
  for (size_t i = 0; i < code->locations.count; i++) {
    const struct location *location = &code->locations.items[i];
    const struct found_function *holder =
        location->frame_count ? function_of(naming, &location->frames[location->frame_count - 1])
                              : NULL;
    names->locations[i] = (struct named_location){next, shown_frame_count(location),
                                                  holder ? holder->module : location->module};
    for (uint32_t j = 0; j < names->locations[i].count; j++)
      *next++ = name_frame(naming, location,
                           location->frame_count ? location->frames[j] : (struct frame){0});
  }
  names->unknown = (struct named_frame){.name = spell(naming, unknown_name), .file = NO_INDEX};
}

static void name_labels(struct naming *naming, const struct stack_row *rows, size_t count) {
  uint32_t *labels = arena_array(&naming->names->arena, count, sizeof *labels);
  for (size_t i = 0; i < count; i++) {
    if (!rows[i].label || !*rows[i].label)
      labels[i] = NO_INDEX;
    else if (i > 0 && rows[i].label == rows[i - 1].label)
      labels[i] = labels[i - 1];
    else
      labels[i] = spell(naming, rows[i].label);
  }
  naming->names->labels = labels;
}

/* People know the runtime's "___interceptor_malloc" as "malloc". */
static const char *without_interceptor_prefix(const char *name) {
  static const char prefix[] = "interceptor_";
  size_t underscores = strspn(name, "_");
  const char *rest = name + underscores;
  bool has_prefix = underscores >= 2 && strncmp(rest, prefix, strlen(prefix)) == 0;
  return has_prefix && rest[strlen(prefix)] ? rest + strlen(prefix) : name;
}

static void demangle_task(void *context, size_t task, unsigned worker) {
  struct naming *naming = context;
  struct arena *arena = &naming->worker_arenas[worker];
  size_t end = MIN((task + 1) * SPELLINGS_PER_TASK, naming->spellings.keys.count);
  for (size_t i = task * SPELLINGS_PER_TASK; i < end; i++) {
    const char *spelling = arena_string(arena, (const char *)naming->spellings.keys.items[i].data);
    const char *demangled = demangle(arena, spelling);
    const char *full = printable(arena, without_interceptor_prefix(demangled));
    naming->spelled[i] = (struct spelled_name){
        .name = {full, demangled == spelling ? full : brief_name(arena, full)},
        .linkage_name = printable(arena, spelling),
        .spelling = (uint32_t)i};
  }
}

static int compare_spelled(const void *first, const void *second) {
  const struct spelled_name *a = first;
  const struct spelled_name *b = second;
  int order = strcmp(a->name.full, b->name.full);
  return order ? order : strcmp(a->linkage_name, b->linkage_name);
}

static void renumber(struct naming *naming, size_t row_count) {
  struct stack_names *names = naming->names;
  size_t count = naming->spellings.keys.count;
  for (size_t i = 0; i < naming->frame_count; i++)
    naming->frames[i].linkage_name = naming->spelled[naming->frames[i].name].linkage_name;

  sort_items(naming->spelled, count, sizeof *naming->spelled, compare_spelled);
  uint32_t *numbers = memory_array(count, sizeof *numbers);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || strcmp(naming->spelled[i].name.full, naming->spelled[i - 1].name.full) != 0)
      vec_push(&names->list, naming->spelled[i].name);
    numbers[naming->spelled[i].spelling] = (uint32_t)names->list.count - 1;
  }
  for (size_t i = 0; i < naming->frame_count; i++)
    naming->frames[i].name = numbers[naming->frames[i].name];
  for (size_t i = 0; i < row_count; i++)
    if (names->labels[i] != NO_INDEX)
      names->labels[i] = numbers[names->labels[i]];
  names->unknown.name = numbers[names->unknown.name];
  free(numbers);
}

static void name_all(struct naming *naming, const struct stack_profile *profile, unsigned threads) {
  size_t row_count = profile ? profile->rows.count : 0;
  name_modules(naming->names, naming->code);
  name_locations(naming);
  name_labels(naming, profile ? profile->rows.items : NULL, row_count);

  size_t count = naming->spellings.keys.count;
  naming->spelled = memory_array(count, sizeof *naming->spelled);
  parallel_for(threads, howmany(count, SPELLINGS_PER_TASK), demangle_task, naming);
  for (size_t i = 0; i < COUNT_OF(naming->worker_arenas); i++)
    arena_adopt(&naming->names->arena, &naming->worker_arenas[i]);
  renumber(naming, row_count);
}

struct error *stack_names_init(struct stack_names *names, struct session *session,
                               const struct stack_profile *profile) {
  *names = (struct stack_names){0};
  struct naming naming = {.names = names, .code = &session->code};
  want_unnamed_functions(&naming);
  struct error *err = NULL;
  for (size_t i = 0; !err && naming.wanted_guids.keys.count && i < session->binaries.list.count;
       i++)
    err = find_functions(&naming, session, session->binaries.list.items[i]);
  if (!err)
    name_all(&naming, profile, session->job->threads);

  interner_deinit(&naming.wanted_guids);
  interner_deinit(&naming.spellings);
  free(naming.found);
  free(naming.spelled);
  return err;
}
