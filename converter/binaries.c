#include "converter/binaries.h"

#include "converter/binary_index.h"

#include <sys/stat.h>

typedef VEC(struct binary *) binary_list;

struct error *binary_set_open(struct binary_set *set, const char *path, struct binary **binary) {
  struct stat status;
  if (stat(path, &status) != 0)
    return error_from_errno("%s", path);
  for (size_t i = 0; i < set->list.count; i++) {
    *binary = set->list.items[i];
    if ((*binary)->device == status.st_dev && (*binary)->inode == status.st_ino)
      return NULL;
  }
  *binary = NULL;
  struct binary opened = {
      .number = set->list.count, .device = status.st_dev, .inode = status.st_ino};
  struct error *err = object_open(path, &opened.object);
  if (err)
    return err;
  *binary = memory_copy(&opened, 1, sizeof opened);
  vec_push(&set->list, *binary);
  return NULL;
}

struct error *binary_set_init(struct binary_set *set, const struct job *job) {
  *set = (struct binary_set){0};
  for (size_t i = 0; i < job->binaries.count; i++) {
    struct binary *binary = NULL;
    struct error *err = binary_set_open(set, job->binaries.items[i], &binary);
    if (!binary)
      return err;
    binary->named = true;
  }
  return job->binary_dirs.count ? binary_index_create(&job->binary_dirs, &set->index) : NULL;
}

void binary_set_deinit(struct binary_set *set) {
  for (size_t i = 0; i < set->list.count; i++) {
    struct binary *binary = set->list.items[i];
    if (binary->symbolizer)
      symbolizer_destroy(binary->symbolizer);
    interner_deinit(&binary->held_warnings);
    object_close(binary->object);
    free(binary);
  }
  vec_deinit(&set->list);
  binary_index_destroy(set->index);
  interner_deinit(&set->ids_asked);
  vec_deinit(&set->answers);
}

static bool has_debug_info(const struct binary *binary, const struct job *job) {
  struct symbolizer_options options = {.search = &job->debug_search, .threads = 1};
  struct symbolizer *symbolizer = NULL;
  struct error *err = symbolizer_create(binary->object, &options, &symbolizer);
  if (!err) {
    err = symbolizer_require_debug_info(symbolizer);
    symbolizer_destroy(symbolizer);
  }
  bool found = !err;
  error_destroy(err);
  return found;
}

bool binary_is_unused(const struct binary_set *set, const struct binary *binary) {
  if (!binary->named || binary->matched)
    return false;
  for (size_t i = 0; i < set->list.count; i++)
    if (set->list.items[i]->matched && build_id_matches(object_build_id(set->list.items[i]->object),
                                                        object_build_id(binary->object)))
      return false;
  return true;
}

bool binary_has_code(const struct binary *binary) {
  size_t count;
  const struct object_segment *segments = object_segments(binary->object, &count);
  for (size_t i = 0; i < count; i++)
    if (segments[i].executable && object_code_at(binary->object, segments[i].elf_addr).size)
      return true;
  return false;
}

/* A build tree may hold a program three times: whole, stripped and as a debug file. */
static struct binary *best_of(const binary_list *candidates, const struct job *job) {
  if (candidates->count < 2)
    return candidates->count ? candidates->items[0] : NULL;
  struct binary *best = NULL;
  int best_merit = -1;
  for (size_t i = 0; i < candidates->count; i++) {
    int merit =
        (2 * has_debug_info(candidates->items[i], job)) + binary_has_code(candidates->items[i]);
    if (merit > best_merit) {
      best = candidates->items[i];
      best_merit = merit;
    }
  }
  return best;
}

static struct error *open_indexed(struct binary_set *set, const struct build_id *build_id,
                                  binary_list *candidates) {
  string_list paths = {0};
  binary_index_find(set->index, build_id, &paths);
  struct error *first_error = NULL;
  for (size_t i = 0; i < paths.count; i++) {
    struct binary *binary = NULL;
    struct error *err = binary_set_open(set, paths.items[i], &binary);
    if (binary)
      vec_push(candidates, binary);
    if (first_error)
      error_destroy(err);
    else
      first_error = err;
  }
  vec_deinit(&paths);
  if (!candidates->count)
    return first_error;
  error_destroy(first_error);
  return NULL;
}

struct error *binary_set_find(struct binary_set *set, const struct job *job,
                              const struct build_id *build_id, struct binary **binary) {
  uint32_t asked = interner_find(&set->ids_asked, build_id, sizeof *build_id);
  if (asked != NO_INDEX) {
    *binary = set->answers.items[asked];
    return NULL;
  }
  binary_list candidates = {0};
  for (size_t i = 0; i < set->list.count && set->list.items[i]->named; i++)
    if (build_id_matches(object_build_id(set->list.items[i]->object), build_id))
      vec_push(&candidates, set->list.items[i]);
  struct error *err =
      !candidates.count && set->index ? open_indexed(set, build_id, &candidates) : NULL;
  *binary = best_of(&candidates, job);
  vec_deinit(&candidates);
  if (!err) {
    interner_add(&set->ids_asked, build_id, sizeof *build_id);
    vec_push(&set->answers, *binary);
  }
  return err;
}
