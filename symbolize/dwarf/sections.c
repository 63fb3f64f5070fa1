#include "symbolize/dwarf/sections.h"

#include "formats/base/parallel.h"
#include "symbolize/compression.h"
#include "symbolize/elf_headers.h"

/* In the order of their usual size, so that the longest decompression starts first. */
static const char *const stems[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = "info",       [DEBUG_LINE] = "line",         [DEBUG_STR] = "str",
    [DEBUG_ABBREV] = "abbrev",   [DEBUG_LINE_STR] = "line_str", [DEBUG_STR_OFFSETS] = "str_offsets",
    [DEBUG_ADDR] = "addr",       [DEBUG_RANGES] = "ranges",     [DEBUG_RNGLISTS] = "rnglists",
    [DEBUG_ARANGES] = "aranges", [DEBUG_CU_INDEX] = "cu_index",
};

/* What follows `prefix` in `text`; null if it does not start so, or is null itself. */
static const char *after(const char *text, const char *prefix) {
  return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* GCC gives each type unit of a .dwo file a section of its own, and the compilation unit the last
 * one of that name. */
static const struct object_section *find_section(const struct object *object,
                                                 enum dwarf_section wanted, enum section_set set) {
  const char *suffix = set == SECTIONS_SPLIT && wanted != DEBUG_CU_INDEX ? ".dwo" : "";
  size_t count;
  const struct object_section *sections = object_sections(object, &count);
  while (count--) {
    const char *name = sections[count].name;
    const char *stem = after(name, ".debug_");
    const char *rest = after(stem ? stem : after(name, ".zdebug_"), stems[wanted]);
    if (rest && strcmp(rest, suffix) == 0 && sections[count].contents.size)
      return &sections[count];
  }
  return NULL;
}

bool object_has_dwarf(const struct object *object) {
  return find_section(object, DEBUG_INFO, SECTIONS_PLAIN) != NULL;
}

struct decompression {
  const struct object *object;
  const struct object_section *section;
  enum dwarf_section id;
  struct bytes result;
  struct error *err;
};

static void decompress(void *context, size_t index, unsigned worker) {
  (void)worker;
  struct decompression *task = (struct decompression *)context + index;
  task->err = section_decompress(task->object, task->section, &task->result);
}

struct error *dwarf_sections_load(struct dwarf_sections *sections, const struct object *object,
                                  enum section_set set, unsigned threads) {
  *sections = (struct dwarf_sections){.big_endian = object_headers(object)->big_endian};
  struct decompression tasks[DEBUG_SECTION_COUNT];
  size_t task_count = 0;
  for (enum dwarf_section id = 0; id < DEBUG_SECTION_COUNT; id++) {
    const struct object_section *section = find_section(object, id, set);
    if (section && section_is_compressed(section))
      tasks[task_count++] = (struct decompression){.object = object, .section = section, .id = id};
    else if (section)
      sections->bytes[id] = section->contents;
  }
  parallel_for(threads, task_count, decompress, tasks);

  struct error *err = NULL;
  for (size_t i = 0; i < task_count; i++) {
    sections->bytes[tasks[i].id] = tasks[i].result;
    sections->buffers[tasks[i].id] = (void *)tasks[i].result.data;
    if (err)
      error_destroy(tasks[i].err);
    else
      err = tasks[i].err;
  }
  sections->bytes[DEBUG_STR] = string_table_over(sections->bytes[DEBUG_STR]);
  sections->bytes[DEBUG_LINE_STR] = string_table_over(sections->bytes[DEBUG_LINE_STR]);
  return error_wrap(err, "%s", object_path(object));
}

void dwarf_sections_deinit(struct dwarf_sections *sections) {
  for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
    free(sections->buffers[i]);
  *sections = (struct dwarf_sections){0};
}

uint64_t dwarf_sections_size(const struct dwarf_sections *sections) {
  uint64_t size = 0;
  for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
    size += sections->bytes[i].size;
  return size;
}
