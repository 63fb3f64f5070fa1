#include "converter/output_names.h"

#include "formats/base/interner.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The input's path from the root, where only its folder has links resolved. */
static char *absolute_stem(struct arena *arena, const char *path) {
  char *folder = dirname(arena_string(arena, path));
  char *resolved = realpath(folder, NULL);
  char *stem = arena_printf(arena, "%s/%s", resolved ? resolved : "",
                            strcmp(path, "-") == 0 ? "stdin" : basename(arena_string(arena, path)));
  free(resolved);
  char *extension = strrchr(stem, '.');
  if (extension && extension[-1] != '/' && strcasecmp(extension, ".zst") == 0)
    *extension = 0;
  return stem;
}

/* The length of the folder, with its slash, that holds all of `paths`. */
static size_t common_folder_length(const char *const *paths, size_t count) {
  size_t length = strlen(paths[0]);
  for (size_t i = 1; i < count; i++)
    while (strncmp(paths[0], paths[i], length) != 0)
      length--;
  while (paths[0][length - 1] != '/')
    length--;
  return length;
}

/* The index of a name that equals an earlier one, or 0. */
static size_t first_repeat(const char *const *names, size_t count) {
  struct interner seen = {0};
  size_t i = 0;
  while (i < count && interner_add(&seen, names[i], strlen(names[i])) == i)
    i++;
  interner_deinit(&seen);
  return i < count ? i : 0;
}

struct error *output_paths(const struct job *job, const char *extension, struct arena *arena,
                           const char ***outputs) {
  size_t count = job->inputs.count;
  const char **paths = (const char **)arena_array(arena, count, sizeof *paths);
  const char **names = (const char **)arena_array(arena, count, sizeof *names);
  for (size_t i = 0; i < count; i++) {
    paths[i] = absolute_stem(arena, job->inputs.items[i].path);
    names[i] = strrchr(paths[i], '/') + 1;
  }
  if (first_repeat(names, count)) {
    size_t common = common_folder_length(paths, count);
    for (size_t i = 0; i < count; i++)
      names[i] = paths[i] + common;
  }
  size_t repeat = first_repeat(names, count);
  if (repeat)
    return error_create("%s: would be written to the same file as an earlier input; name it once, "
                        "and not both compressed and plain",
                        job->inputs.items[repeat].path);
  for (size_t i = 0; i < count; i++)
    names[i] = arena_printf(arena, "%s/%s%s", job->output_dir, names[i], extension);
  *outputs = names;
  return NULL;
}

struct error *output_make_folders(const char *path) {
  char *folder = memory_string(path);
  struct error *err = NULL;
  for (char *slash = strchr(folder + 1, '/'); slash && !err; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
      err = error_from_errno("%s: cannot be created", folder);
    *slash = '/';
  }
  free(folder);
  return err;
}

bool output_has_source(const char *path, const char *extension) {
  int length = (int)strlen(path) - (int)strlen(extension);
  if (length <= 0 || strcmp(path + length, extension) != 0)
    return false;
  char *source = memory_printf("%.*s.zst", length, path);
  bool found = access(source, F_OK) == 0;
  source[length] = 0;
  found |= access(source, F_OK) == 0;
  free(source);
  return found;
}
