/* A package is its .dwo files' sections joined, and .debug_cu_index to tell the shares apart:
 *   version, number of columns, number of units, number of slots
 *   a hash table: each slot's DWO id, then each slot's row, counted from 1
 *   which section each column is, then a row of offsets for each unit, then a row of sizes */
#include "symbolize/dwarf/split.h"

#include "symbolize/candidates.h"

#include <dwarf.h>

struct error *dwarf_package_open(struct dwarf_package *package, const char *path,
                                 unsigned threads) {
  *package = (struct dwarf_package){0};
  struct error *err = object_open(path, &package->object);
  if (!err)
    err = dwarf_sections_load(&package->sections, package->object, SECTIONS_SPLIT, threads);
  if (!err && !package->sections.bytes[DEBUG_CU_INDEX].size)
    err = error_create("%s: not a DWARF package, for it has no .debug_cu_index", path);
  if (err)
    dwarf_package_close(package);
  return err;
}

void dwarf_package_close(struct dwarf_package *package) {
  dwarf_sections_deinit(&package->sections);
  object_close(package->object);
  package->object = NULL;
}

/* The row of `dwo_id`, or 0. Moves `c` past the hash table. */
static uint32_t find_row(struct dwarf_reader *reader, struct cursor *c, uint64_t slot_count,
                         uint64_t dwo_id) {
  struct cursor ids = cursor_split(c, slot_count * sizeof(uint64_t));
  struct cursor rows = cursor_split(c, slot_count * sizeof(uint32_t));
  uint64_t mask = slot_count - 1;
  uint64_t slot = dwo_id & mask;
  for (uint64_t tries = 0; tries < slot_count && reader_spend(reader, 1); tries++) {
    cursor_seek(&ids, slot * sizeof(uint64_t));
    cursor_seek(&rows, slot * sizeof(uint32_t));
    uint32_t row = cursor_u32(&rows);
    if (!row || cursor_u64(&ids) == dwo_id)
      return row;
    slot = (slot + (((dwo_id >> 32) & mask) | 1)) & mask;
  }
  return 0;
}

/* DEBUG_SECTION_COUNT for a section that we do not read. Version 2 has macros in column 8. */
static enum dwarf_section section_of_column(uint32_t id, bool is_version_2) {
  switch (id) {
  case DW_SECT_INFO:
    return DEBUG_INFO;
  case DW_SECT_ABBREV:
    return DEBUG_ABBREV;
  case DW_SECT_STR_OFFSETS:
    return DEBUG_STR_OFFSETS;
  case DW_SECT_RNGLISTS:
    return is_version_2 ? DEBUG_SECTION_COUNT : DEBUG_RNGLISTS;
  default:
    return DEBUG_SECTION_COUNT;
  }
}

/* Gives the sections that the unit's .dwo file had. */
static bool find_share(struct dwarf_reader *reader, const struct dwarf_sections *package,
                       uint64_t dwo_id, struct dwarf_sections *share) {
  enum { MAX_COLUMNS = 64 };
  struct cursor c = dwarf_cursor(package, DEBUG_CU_INDEX, 0);
  bool is_version_2 = cursor_u32(&c) == 2;
  uint64_t column_count = cursor_u32(&c);
  uint64_t unit_count = cursor_u32(&c);
  uint32_t slot_count = cursor_u32(&c);
  uint32_t row = find_row(reader, &c, slot_count, dwo_id);
  if (!row || row > unit_count || column_count > MAX_COLUMNS)
    return false;
  uint64_t row_size = column_count * sizeof(uint32_t);
  struct cursor offsets = c;
  struct cursor sizes = c;
  cursor_take(&offsets, row * row_size);
  cursor_take(&sizes, (unit_count + row) * row_size);

  *share = (struct dwarf_sections){.big_endian = package->big_endian};
  share->bytes[DEBUG_STR] = package->bytes[DEBUG_STR];
  for (uint64_t i = 0; i < column_count; i++) {
    enum dwarf_section section = section_of_column(cursor_u32(&c), is_version_2);
    uint32_t offset = cursor_u32(&offsets);
    uint32_t size = cursor_u32(&sizes);
    if (section == DEBUG_SECTION_COUNT)
      continue;
    struct cursor whole = dwarf_cursor(package, section, offset);
    struct cursor part = cursor_split(&whole, size);
    share->bytes[section] = (struct bytes){part.data, part.size};
  }
  return true;
}

static uint64_t dwo_id_of(const struct unit_root *root) {
  return entry_has(&root->entry, FIELD_DWO_ID) ? entry_number(&root->entry, FIELD_DWO_ID)
                                               : root->entry.unit->dwo_id;
}

/* Picks the skeleton's own unit from `split->file`. */
static bool find_unit(struct dwarf_reader *reader, struct split_unit *split) {
  reader->work_left += (int64_t)dwarf_sections_size(&split->file.sections) * WORK_PER_BYTE;
  dwarf_file_list_units(&split->file);
  for (size_t i = 0; i < split->file.units.count && !split->unit; i++) {
    struct dwarf_unit *unit = &split->file.units.items[i];
    const struct unit_root *root = unit_root(reader, unit);
    if (root && dwo_id_of(root) == dwo_id_of(split->file.skeleton->root))
      split->unit = unit;
  }
  reader->problem = NULL; /* A damaged file counts as a miss, and another may serve. */
  return split->unit != NULL;
}

static void try_package(struct dwarf_reader *reader, struct split_unit *split,
                        const struct dwarf_package *package, struct candidates *candidates) {
  uint64_t dwo_id = dwo_id_of(split->file.skeleton->root);
  if (find_share(reader, &package->sections, dwo_id, &split->file.sections) &&
      find_unit(reader, split))
    return;
  dwarf_file_deinit(&split->file);
  candidates_note_miss(candidates, object_path(package->object), "the unit is not in it");
}

static void try_dwo(struct dwarf_reader *reader, struct split_unit *split,
                    struct candidates *candidates, const char *directory, const char *name) {
  struct object *object = split->unit ? NULL : candidates_open(candidates, directory, name);
  if (!object)
    return;
  struct error *err = dwarf_sections_load(&split->file.sections, object, SECTIONS_SPLIT, 1);
  if (!err && find_unit(reader, split)) {
    split->object = object;
    return;
  }
  error_destroy(err);
  dwarf_file_deinit(&split->file);
  candidates_reject(candidates, object, "damaged, or from another build");
}

static bool is_usable_path(const char *path) {
  return path && strnlen(path, PATH_MAX) < PATH_MAX;
}

static void try_dwo_files(struct dwarf_reader *reader, struct split_unit *split,
                          const struct split_search *search, struct candidates *candidates) {
  const struct entry *root = &split->file.skeleton->root->entry;
  const char *name = entry_string(reader, root, FIELD_DWO_NAME);
  const char *comp_dir = entry_string(reader, root, FIELD_COMP_DIR);
  if (!is_usable_path(name)) {
    candidates_note_miss(candidates, "a .dwo file", "its name is damaged");
    return;
  }
  bool is_relative = name[0] != '/';
  try_dwo(reader, split, candidates, is_relative && is_usable_path(comp_dir) ? comp_dir : NULL,
          name);
  for (size_t i = 0; i < COUNT_OF(search->binaries) && !split->unit; i++) {
    const char *directory = directory_of(&reader->arena, search->binaries[i], true);
    if (is_relative)
      try_dwo(reader, split, candidates, directory, name);
    try_dwo(reader, split, candidates, directory, basename(name));
  }
}

bool unit_is_skeleton(const struct unit_root *root) {
  return entry_has(&root->entry, FIELD_DWO_NAME);
}

struct split_unit *split_unit_open(struct dwarf_reader *reader, struct dwarf_unit *skeleton,
                                   const struct split_search *search) {
  struct split_unit *split = arena_array(&reader->arena, 1, sizeof *split);
  split->file.skeleton = skeleton;
  struct candidates candidates = {0};
  if (search->package.object)
    try_package(reader, split, &search->package, &candidates);
  else
    candidates_note_miss(&candidates, arena_printf(&reader->arena, "%s.dwp", search->binaries[0]),
                         NULL);
  if (!split->unit)
    try_dwo_files(reader, split, search, &candidates);
  if (!split->unit) {
    split->misses = arena_string(&reader->arena, candidates.misses);
    reader_spend(reader, strlen(split->misses));
  }
  candidates_deinit(&candidates);
  return split;
}

void split_unit_close(struct split_unit *split) {
  dwarf_file_deinit(&split->file);
  object_close(split->object);
}
