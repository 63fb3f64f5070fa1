#include "symbolize/debug_files.h"

#include "symbolize/debuginfod.h"
#include "symbolize/dwarf/sections.h"
#include "symbolize/elf_headers.h"

#include <libdeflate.h>

struct hunt {
  struct candidates *candidates;
  const char *const *roots;
  size_t root_count;
  struct build_id build_id; /* May be none. */
  bool has_crc;
  uint32_t crc;
  struct object *found, *symbols_only;
  struct arena arena;
};

static struct hunt hunt_start(const struct debug_search *search, struct candidates *candidates) {
  static const char *const system_root = "/usr/lib/debug";
  const string_list *roots = &search->directories;
  return (struct hunt){.candidates = candidates,
                       .roots = roots->count ? roots->items : &system_root,
                       .root_count = MAX(roots->count, 1)};
}

static struct cursor section_cursor(const struct object *object, const char *name) {
  const struct object_section *section = object_find_section(object, name);
  return elf_cursor(object_headers(object), section ? section->contents : (struct bytes){0});
}

/* .debug_sup: version, whether this is the supplement, the supplement's name, then a checksum. */
static const char *read_debug_sup(const struct object *object, bool of_supplement,
                                  struct build_id *checksum) {
  struct cursor c = section_cursor(object, ".debug_sup");
  cursor_u16(&c);
  bool is_supplement = cursor_u8(&c);
  const char *name = cursor_string(&c);
  uint64_t size = cursor_uleb(&c);
  const uint8_t *bytes = cursor_take(&c, size);
  if (!bytes || is_supplement != of_supplement)
    return NULL;
  *checksum = build_id_from_bytes(bytes, size);
  return name;
}

/* Equal build ids spare reading the whole file for its CRC. */
static bool is_wanted(const struct hunt *hunt, const struct object *object) {
  struct build_id id = *object_build_id(object);
  read_debug_sup(object, true, &id);
  if (id.size && hunt->build_id.size)
    return memcmp(&id, &hunt->build_id, sizeof id) == 0;
  struct bytes file = object_headers(object)->file;
  return hunt->has_crc && libdeflate_crc32(0, file.data, file.size) == hunt->crc;
}

static void try_path(struct hunt *hunt, const char *directory, const char *name) {
  struct object *object = hunt->found ? NULL : candidates_open(hunt->candidates, directory, name);
  if (!object)
    return;
  if (!is_wanted(hunt, object)) {
    candidates_reject(hunt->candidates, object, "from another build");
  } else if (object_has_dwarf(object)) {
    hunt->found = object;
  } else if (hunt->symbols_only) {
    candidates_reject(hunt->candidates, object, "no DWARF in it");
  } else {
    candidates_note_miss(hunt->candidates, object_path(object), "no DWARF in it");
    hunt->symbols_only = object;
  }
}

static void try_build_id(struct hunt *hunt) {
  if (hunt->build_id.size < 2)
    return;
  struct build_id_text id = build_id_format(&hunt->build_id);
  const char *name = arena_printf(&hunt->arena, ".build-id/%.2s/%s.debug", id.hex, id.hex + 2);
  for (size_t i = 0; i < hunt->root_count; i++)
    try_path(hunt, hunt->roots[i], name);
}

/* .gnu_debuglink: a file name, padding to four bytes, then the CRC-32 of that file. */
static void try_debug_link(struct hunt *hunt, const struct object *binary) {
  struct cursor c = section_cursor(binary, ".gnu_debuglink");
  const char *name = cursor_string(&c);
  cursor_take(&c, -c.pos % sizeof(uint32_t));
  hunt->crc = cursor_u32(&c);
  hunt->has_crc = !c.failed;
  if (c.failed || hunt->found)
    return;
  const char *given = directory_of(&hunt->arena, object_path(binary), false);
  const char *real = directory_of(&hunt->arena, object_path(binary), true);
  char *absolute = realpath(given, NULL);
  const char *directories[] = {absolute ? absolute : given, real};
  for (size_t i = 0; i < COUNT_OF(directories); i++) {
    try_path(hunt, directories[i], name);
    try_path(hunt, directories[i], arena_printf(&hunt->arena, ".debug/%s", name));
    const char *nested = arena_printf(&hunt->arena, "%s/%s", directories[i], name);
    for (size_t j = 0; j < hunt->root_count; j++)
      try_path(hunt, hunt->roots[j], nested);
  }
  free(absolute);
}

static void try_debuginfod(struct hunt *hunt) {
  if (hunt->found || !hunt->build_id.size)
    return;
  char *path = NULL;
  struct error *err = debuginfod_fetch(&hunt->build_id, &path);
  if (err)
    candidates_note_miss(hunt->candidates, "debuginfod", error_text(err));
  else
    try_path(hunt, NULL, path);
  error_destroy(err);
  free(path);
}

static struct object *hunt_finish(struct hunt *hunt, const struct debug_search *search) {
  if (search->use_debuginfod)
    try_debuginfod(hunt);
  arena_deinit(&hunt->arena);
  if (!hunt->found)
    return hunt->symbols_only;
  object_close(hunt->symbols_only);
  return hunt->found;
}

struct object *debug_file_find(const struct object *binary, const struct debug_search *search,
                               struct candidates *candidates) {
  struct hunt hunt = hunt_start(search, candidates);
  hunt.build_id = *object_build_id(binary);
  try_build_id(&hunt);
  try_debug_link(&hunt, binary);
  return hunt_finish(&hunt, search);
}

/* .gnu_debugaltlink: a path, then the build id of that file. */
static const char *read_alt_link(const struct object *holder, struct build_id *build_id) {
  struct cursor c = section_cursor(holder, ".gnu_debugaltlink");
  const char *path = cursor_string(&c);
  if (c.failed)
    return read_debug_sup(holder, false, build_id);
  *build_id = build_id_from_bytes(c.data + c.pos, cursor_left(&c));
  return path;
}

struct object *supplement_find(const struct object *holder, const struct debug_search *search,
                               struct candidates *candidates) {
  struct hunt hunt = hunt_start(search, candidates);
  const char *path = read_alt_link(holder, &hunt.build_id);
  if (!path)
    return NULL;
  const char *directory = directory_of(&hunt.arena, object_path(holder), true);
  try_path(&hunt, *path == '/' ? NULL : directory, path);
  try_path(&hunt, directory, basename(path));
  try_build_id(&hunt);
  /* A package of debug files that was unpacked elsewhere still names the system's folder. */
  const char *in_root = strstr(path, "/.dwz/");
  for (size_t i = 0; in_root && i < hunt.root_count; i++)
    try_path(&hunt, hunt.roots[i], in_root);
  return hunt_finish(&hunt, search);
}
