#include "symbolize/candidates.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

void candidates_note_miss(struct candidates *candidates, const char *place, const char *why) {
  char *earlier = candidates->misses;
  candidates->misses = memory_printf("%s%s%s%s%s%s", earlier ? earlier : "", earlier ? ", " : "",
                                     place, why ? " (" : "", why ? why : "", why ? ")" : "");
  free(earlier);
}

static struct object *open_new(struct candidates *candidates, const char *path) {
  if (access(path, F_OK) != 0) {
    candidates_note_miss(candidates, path, NULL);
    return NULL;
  }
  struct object *object = NULL;
  struct error *err = object_open(path, &object);
  if (err)
    candidates_note_miss(candidates, path, "not a readable, sound ELF file");
  error_destroy(err);
  return object;
}

struct object *candidates_open(struct candidates *candidates, const char *directory,
                               const char *name) {
  bool has_directory = directory && *directory;
  bool needs_slash = has_directory && directory[strlen(directory) - 1] != '/' && *name != '/';
  char *path =
      memory_printf("%s%s%s", has_directory ? directory : "", needs_slash ? "/" : "", name);
  size_t tried = candidates->paths.keys.count;
  bool is_new = interner_add(&candidates->paths, path, strlen(path)) == tried;
  struct object *object = is_new ? open_new(candidates, path) : NULL;
  free(path);
  return object;
}

struct object *candidates_reject(struct candidates *candidates, struct object *object,
                                 const char *why) {
  candidates_note_miss(candidates, object_path(object), why);
  object_close(object);
  return NULL;
}

void candidates_deinit(struct candidates *candidates) {
  interner_deinit(&candidates->paths);
  free(candidates->misses);
  candidates->misses = NULL;
}

const char *directory_of(struct arena *arena, const char *path, bool real) {
  char *resolved = real ? realpath(path, NULL) : NULL;
  char *copy = arena_string(arena, resolved ? resolved : path);
  free(resolved);
  return dirname(copy);
}
