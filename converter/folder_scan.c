#include "converter/folder_scan.h"

#include "converter/convert.h"
#include "converter/file_content.h"
#include "formats/base/interner.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct scan {
  struct input_search *search;
  uint32_t weight;
  struct interner off_limits; /* The outputs, and the folders entered so far. */
  bool root_is_output_dir;
  size_t ignored_count;
  const char *first_ignored;
};

static struct file_identity identity_of(const struct stat *status) {
  return (struct file_identity){status->st_dev, status->st_ino};
}

static void put_off_limits(struct scan *scan, const char *path) {
  struct file_identity identity;
  if (path && file_identity_of(path, &identity))
    interner_add(&scan->off_limits, &identity, sizeof identity);
}

static bool is_off_limits(const struct scan *scan, const struct stat *status) {
  struct file_identity identity = identity_of(status);
  return interner_find(&scan->off_limits, &identity, sizeof identity) != NO_INDEX;
}

static void take(struct scan *scan, const char *path) {
  vec_push(&scan->search->job->inputs, (struct job_input){path, scan->weight});
}

/* Such a file is taken unopened, and even if text has replaced its content. */
static bool is_named_as_profile(const char *name) {
  static const char *const patterns[] = {"*profraw?(.+([0-9]))?(.zst)", "*.@(raw|profdata)?(.zst)"};
  for (size_t i = 0; i < COUNT_OF(patterns); i++)
    if (fnmatch(patterns[i], name, FNM_EXTMATCH) == 0)
      return true;
  return false;
}

static void scan_file(struct scan *scan, const char *path, const char *name, bool hidden) {
  enum file_content content =
      !hidden && is_named_as_profile(name) ? CONTENT_UNKNOWN : file_content_of(path);
  if (content_is_profile(content) || (content == CONTENT_UNKNOWN && !hidden))
    take(scan, path);
  else if (content != CONTENT_BINARY && scan->ignored_count++ == 0)
    scan->first_ignored = path;
}

static const char *join(const struct scan *scan, const char *folder, const char *name) {
  const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
  return arena_printf(scan->search->arena, "%s%s%s", folder, slash, name);
}

/* `perf record --threads` writes a header into "data", and events into "data.0", "data.1" ... */
static bool take_perf_folder(struct scan *scan, const char *folder) {
  const char *header = join(scan, folder, "data");
  bool is_recording = access(join(scan, folder, "data.0"), F_OK) == 0 &&
                      file_content_of(header) == CONTENT_RECORDING;
  if (is_recording)
    take(scan, header);
  return is_recording;
}

static int is_child(const struct dirent *entry) {
  return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_names(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

static struct error *scan_folder(struct scan *scan, const char *folder, unsigned depth,
                                 bool hidden);

static struct error *scan_entry(struct scan *scan, const char *folder, const char *name,
                                unsigned depth, bool hidden) {
  const char *path = join(scan, folder, name);
  hidden |= name[0] == '.';
  struct stat status;
  if (stat(path, &status) != 0) {
    scan_file(scan, path, name, hidden); /* A link to a lost profile must not go unnoticed. */
    return NULL;
  }
  if (is_off_limits(scan, &status))
    return NULL;
  if (S_ISDIR(status.st_mode))
    return scan_folder(scan, path, depth + 1, hidden);
  if (S_ISREG(status.st_mode) && !(scan->root_is_output_dir && convert_made_from_sibling(path)))
    scan_file(scan, path, name, hidden);
  return NULL;
}

static struct error *scan_folder(struct scan *scan, const char *folder, unsigned depth,
                                 bool hidden) {
  if (depth > FOLDER_MAX_DEPTH)
    return error_create("%s: folders are nested more than %d deep; name the inner ones instead",
                        folder, FOLDER_MAX_DEPTH);
  put_off_limits(scan, folder);
  vec_push(&scan->search->consulted, folder);
  if (take_perf_folder(scan, folder))
    return NULL;

  struct dirent **entries;
  int count = scandir(folder, &entries, is_child, compare_names);
  if (count < 0) {
    take(scan, folder); /* Opening it fails again, as one bad input. */
    return NULL;
  }
  struct error *err = NULL;
  for (int i = 0; i < count; i++) {
    if (!err)
      err = scan_entry(scan, folder, entries[i]->d_name, depth, hidden);
    free(entries[i]);
  }
  free((void *)entries);
  return err;
}

/* A link such as "latest" to a file that the scan has found is no second run. */
static void drop_links_to_found_files(struct job *job, size_t first) {
  struct interner found = {0};
  struct stat status;
  for (size_t i = first; i < job->inputs.count; i++) {
    if (lstat(job->inputs.items[i].path, &status) == 0 && S_ISREG(status.st_mode)) {
      struct file_identity identity = identity_of(&status);
      interner_add(&found, &identity, sizeof identity);
    }
  }
  size_t kept = first;
  for (size_t i = first; i < job->inputs.count; i++) {
    const char *path = job->inputs.items[i].path;
    struct file_identity target;
    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode) || !file_identity_of(path, &target) ||
        interner_find(&found, &target, sizeof target) == NO_INDEX)
      job->inputs.items[kept++] = job->inputs.items[i];
  }
  job->inputs.count = kept;
  interner_deinit(&found);
}

struct error *folder_scan(struct input_search *search, const char *root, uint32_t weight) {
  const struct job *job = search->job;
  struct scan scan = {.search = search, .weight = weight};
  put_off_limits(&scan, job->output_dir);
  struct stat status;
  scan.root_is_output_dir = stat(root, &status) == 0 && is_off_limits(&scan, &status);
  put_off_limits(&scan, job->output_path);
  for (size_t i = 0; i < search->side_outputs.count; i++)
    put_off_limits(&scan, search->side_outputs.items[i]);

  size_t count_before = job->inputs.count;
  struct error *err = scan_folder(&scan, root, 0, false);
  interner_deinit(&scan.off_limits);
  drop_links_to_found_files(search->job, count_before);
  if (scan.ignored_count == 1)
    report_warning(&job->reporter, "%s: ignored, since it is not a profile", scan.first_ignored);
  else if (scan.ignored_count)
    report_warning(&job->reporter, "%s and %zu more under %s: ignored, since they are not profiles",
                   scan.first_ignored, scan.ignored_count - 1, root);
  else if (!err && job->inputs.count == count_before)
    report_warning(&job->reporter, "%s: this folder holds no profile", root);
  return err;
}
