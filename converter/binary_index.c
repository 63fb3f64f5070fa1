#include "converter/binary_index.h"

#include "formats/base/arena.h"
#include "symbolize/object.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

struct indexed_binary {
  struct build_id build_id;
  const char *path;
};

struct binary_index {
  VEC(struct indexed_binary) binaries;
  size_t library_count; /* So many at the start are known not to be programs. */
  struct arena arena;
};

static int compare_names(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Links to files count. Links to folders are not followed: build trees are full of loops. */
static struct error *scan(struct binary_index *index, const char *folder) {
  char *roots[] = {arena_string(&index->arena, folder), NULL};
  FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
  if (!walk)
    return error_from_errno("%s", folder);
  struct error *err = NULL;
  for (const FTSENT *entry; !err && (entry = fts_read(walk));) {
    struct build_id id;
    if (entry->fts_level == FTS_ROOTLEVEL && entry->fts_info != FTS_D &&
        entry->fts_info != FTS_DP) {
      errno = entry->fts_errno ? entry->fts_errno : ENOTDIR;
      err = error_from_errno("%s: cannot be searched for binaries", folder);
    } else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
               object_peek_build_id(entry->fts_path, &id)) {
      vec_push(&index->binaries,
               (struct indexed_binary){id, arena_string(&index->arena, entry->fts_path)});
    }
  }
  fts_close(walk);
  return err;
}

struct error *binary_index_create(const string_list *folders, struct binary_index **out) {
  struct binary_index *index = memory_zeroed(1, sizeof *index);
  struct error *err = NULL;
  for (size_t i = 0; !err && i < folders->count; i++)
    err = scan(index, folders->items[i]);
  if (err)
    binary_index_destroy(index);
  else
    *out = index;
  return err;
}

void binary_index_destroy(struct binary_index *index) {
  if (!index)
    return;
  vec_deinit(&index->binaries);
  arena_deinit(&index->arena);
  free(index);
}

void binary_index_find(const struct binary_index *index, const struct build_id *build_id,
                       string_list *paths) {
  for (size_t i = 0; i < index->binaries.count; i++)
    if (build_id_matches(&index->binaries.items[i].build_id, build_id))
      vec_push(paths, index->binaries.items[i].path);
}

void binary_index_find_name(const struct binary_index *index, const char *base_name,
                            string_list *paths) {
  for (size_t i = 0; i < index->binaries.count; i++)
    if (strcmp(basename(index->binaries.items[i].path), base_name) == 0)
      vec_push(paths, index->binaries.items[i].path);
}

void binary_index_list_libraries(const struct binary_index *index, string_list *paths) {
  for (size_t i = 0; index && i < index->binaries.count; i++)
    if (strstr(basename(index->binaries.items[i].path), ".so"))
      vec_push(paths, index->binaries.items[i].path);
}

bool binary_index_has_program(struct binary_index *index) {
  for (; index && index->library_count < index->binaries.count; index->library_count++) {
    struct object *object = NULL;
    error_destroy(object_open(index->binaries.items[index->library_count].path, &object));
    bool is_program = object && object_is_program(object);
    object_close(object);
    if (is_program)
      return true;
  }
  return false;
}
