#include "converter/samples/image_search.h"

#include "converter/binary_index.h"
#include "symbolize/named_symbol.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static const char deleted_mark[] = " (deleted)";

/* One search. Its strings live in the arena of the images. */
struct search {
  struct session *session;
  const struct sample_options *options;
  const struct perf_recording *recording;
  struct arena *arena;
  struct image *image;
  const struct build_id *build_id;
  const char *path; /* As recorded, but without the mark of a deleted file. */
  bool is_deleted;
};

static bool is_kernel(const struct search *search) {
  return search->image->kind == IMAGE_KERNEL;
}

static const char *without_deleted_mark(struct arena *arena, const char *path) {
  size_t length = strlen(path), mark = strlen(deleted_mark);
  if (length <= mark || strcmp(path + length - mark, deleted_mark) != 0)
    return path;
  return arena_copy(arena, path, length - mark);
}

/* Takes `binary`, which may be null. True if the search is over: after a separate debug file it
 * goes on for the file that was mapped, which has the code and the true offsets. */
static bool settle(struct search *search, struct binary *binary, enum image_match match) {
  if (!binary)
    return false;
  struct image *image = search->image;
  if (!image->binary) {
    image->binary = binary;
    image->match = match;
  }
  image->code = binary->object;
  return binary_has_code(binary);
}

/* A path that we only guessed at is no reason to fail. Null if it is null or no binary. */
static struct binary *try_open(struct search *search, const char *path) {
  struct binary *binary = NULL;
  struct error *err = path ? binary_set_open(&search->session->binaries, path, &binary) : NULL;
  if (err)
    binary = NULL;
  error_destroy(err);
  return binary;
}

static bool try_with_build_id(struct search *search, const char *path) {
  struct build_id found;
  return path && object_peek_build_id(path, &found) && build_id_matches(&found, search->build_id) &&
         settle(search, try_open(search, path), MATCH_BUILD_ID);
}

/* Where the recorded path leads on this machine; null if it names no file. */
static const char *local_path(const struct search *search) {
  if (*search->path != '/')
    return NULL;
  const char *symfs = search->options->symfs;
  return symfs ? arena_printf(search->arena, "%s%s", symfs, search->path) : search->path;
}

static bool may_use_local_path(const struct search *search) {
  return search->session->audience == FOR_PEOPLE || search->options->symfs || search->image->binary;
}

char *image_search_cache_path(const struct session *session, const struct build_id *build_id,
                              const char *name, struct arena *arena) {
  const char *folder = session->job->samples.build_id_dir;
  const char *suffix = "";
  if (!folder && session->audience == FOR_PEOPLE && !(folder = getenv("PERF_BUILDID_DIR"))) {
    folder = getenv("HOME");
    suffix = "/.debug";
  }
  if (!folder || !build_id->size)
    return NULL;
  struct build_id_text id = build_id_format(build_id);
  return arena_printf(arena, "%s%s/.build-id/%.2s/%s%s%s", folder, suffix, id.hex, id.hex + 2,
                      *name ? "/" : "", name);
}

static struct error *search_by_build_id(struct search *search) {
  struct session *session = search->session;
  struct binary *binary;
  struct error *err = binary_set_find(&session->binaries, session->job, search->build_id, &binary);
  if (err || settle(search, binary, MATCH_BUILD_ID))
    return err;
  if (may_use_local_path(search) && try_with_build_id(search, local_path(search)))
    return NULL;
  /* Old versions of perf keep the file itself where newer ones keep a folder. */
  static const char *const names[] = {"elf", "vdso", ""};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (try_with_build_id(
            search, image_search_cache_path(session, search->build_id, names[i], search->arena)))
      break;
  }
  return NULL;
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return a && !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/* How many whole names two paths share at their ends. */
static size_t shared_tail(const char *a, const char *b) {
  size_t count = 0;
  for (size_t i = strlen(a), k = strlen(b); i && k && a[i - 1] == b[k - 1];) {
    i--, k--;
    count += a[i] != '/' && (!i || a[i - 1] == '/') && (!k || b[k - 1] == '/');
  }
  return count;
}

/* A library is often named through a link, while the kernel records the file itself. */
static size_t likeness(const char *recorded, const struct binary *binary) {
  char *real = realpath(object_path(binary->object), NULL);
  size_t as_named = shared_tail(recorded, object_path(binary->object));
  size_t as_real = real ? shared_tail(recorded, real) : 0;
  free(real);
  return MAX(as_named, as_real);
}

/* The id of the file that is at `path` now, which may be null; or none. */
static struct build_id build_id_at(const char *path) {
  struct build_id id;
  return path && object_peek_build_id(path, &id) ? id : (struct build_id){0};
}

static bool search_named_by_path(struct search *search) {
  const struct binary_set *set = &search->session->binaries;
  const char *local = search->is_deleted ? NULL : local_path(search);
  struct build_id local_id = build_id_at(local);
  struct binary *likest = NULL;
  size_t best = 0;
  for (size_t i = 0; i < set->list.count && set->list.items[i]->named; i++) {
    struct binary *binary = set->list.items[i];
    /* The same build id makes it a copy of the mapped file, maybe from before stripping. */
    if (is_same_file(local, object_path(binary->object)) ||
        build_id_matches(&local_id, object_build_id(binary->object)))
      return settle(search, binary, MATCH_PATH) ||
             settle(search, try_open(search, local), MATCH_PATH);
    size_t score = likeness(is_kernel(search) ? "vmlinux" : search->path, binary);
    if (score > best) {
      best = score;
      likest = binary;
    }
  }
  return settle(search, likest, MATCH_BASE_NAME);
}

/* Whether the image's mapping covers just the pages of one segment of code. */
static bool fits_mapping(const struct image *image, const struct object *object) {
  enum { PAGE = 4096 };
  size_t count;
  const struct object_segment *segments = object_segments(object, &count);
  for (const struct object_segment *segment = segments; segment < segments + count; segment++) {
    uint64_t end = segment->file_offset + segment->file_size + PAGE - 1;
    if (segment->executable && segment->file_offset / PAGE * PAGE == image->pgoff &&
        end / PAGE * PAGE == image->pgoff + image->size)
      return true;
  }
  return false;
}

static bool is_from_here(const struct perf_recording *recording) {
  char hostname[HOST_NAME_MAX + 1] = "";
  return !recording->is_simpleperf &&
         (!recording->hostname || gethostname(hostname, HOST_NAME_MAX) != 0 ||
          !strcmp(hostname, recording->hostname));
}

/* Another machine may have had another file at this path, and there is no build id to tell. */
static bool is_plausible(const struct search *search, const struct binary *binary) {
  return search->options->symfs || is_from_here(search->recording) ||
         fits_mapping(search->image, binary->object);
}

/* Anywhere under the folders: a copy of the file at the recorded path, or else the only file that
 * has its base name. */
static bool search_index_by_path(struct search *search) {
  const struct binary_index *index = search->session->binaries.index;
  struct build_id local_id = build_id_at(search->is_deleted ? NULL : local_path(search));
  string_list paths = {0};
  binary_index_find(index, &local_id, &paths);
  enum image_match match = paths.count ? MATCH_PATH : MATCH_BASE_NAME;
  if (!paths.count)
    binary_index_find_name(index, basename(search->path), &paths);
  bool is_over = false;
  for (size_t i = 0; !is_over && i < paths.count && (match == MATCH_PATH || paths.count == 1); i++)
    is_over = settle(search, try_open(search, paths.items[i]), match);
  vec_deinit(&paths);
  return is_over;
}

static void search_by_path(struct search *search) {
  if (search_named_by_path(search) || search->image->binary || *search->path != '/')
    return;
  const string_list *folders = &search->session->job->binary_dirs;
  for (size_t i = 0; i < folders->count; i++) {
    const char *whole = arena_printf(search->arena, "%s%s", folders->items[i], search->path);
    const char *base =
        arena_printf(search->arena, "%s%s", folders->items[i], strrchr(search->path, '/'));
    if (settle(search, try_open(search, whole), MATCH_PATH) ||
        settle(search, try_open(search, base),
               is_same_file(local_path(search), base) ? MATCH_PATH : MATCH_BASE_NAME))
      return;
  }
  if ((folders->count && search_index_by_path(search)) || !may_use_local_path(search) ||
      search->is_deleted)
    return;
  struct binary *binary = try_open(search, local_path(search));
  if (binary && is_plausible(search, binary))
    settle(search, binary, MATCH_PATH);
}

static struct error *stale_binary(const struct binary *binary, const char *path,
                                  const struct build_id *recorded) {
  const struct build_id *own = object_build_id(binary->object);
  return error_create("it sampled %s with build id %s, but %s has %s%s; name the binary that was "
                      "recorded, or record again",
                      path, build_id_format(recorded).hex, object_path(binary->object),
                      own->size ? "build id " : "none", build_id_format(own).hex);
}

static struct error *use_vmlinux(struct search *search) {
  struct binary *binary;
  struct error *err =
      binary_set_open(&search->session->binaries, search->options->vmlinux, &binary);
  if (err)
    return err;
  if (search->build_id->size &&
      !build_id_matches(search->build_id, object_build_id(binary->object)))
    return stale_binary(binary, "a kernel", search->build_id);
  settle(search, binary, MATCH_BUILD_ID);
  return NULL;
}

struct error *image_search_now(struct replay *replay, struct image *image) {
  struct search search = {.session = replay->session,
                          .options = &replay->session->job->samples,
                          .recording = &replay->recording,
                          .arena = &replay->images.arena,
                          .image = image,
                          .build_id = image_build_id(&replay->images, image),
                          .path = without_deleted_mark(&replay->images.arena, image->path)};
  search.is_deleted = search.path != image->path;
  image->match = MATCH_NONE;
  struct error *err = NULL;
  if (image->kind != IMAGE_FILE && image->kind != IMAGE_KERNEL)
    return NULL;
  if (is_kernel(&search) && search.options->vmlinux)
    err = use_vmlinux(&search);
  else if (search.build_id->size)
    err = search_by_build_id(&search);
  else
    search_by_path(&search);
  /* The kernel moves itself at each boot. */
  uint64_t anchor_addr;
  if (image->binary && image->anchor &&
      named_symbol_find(image->binary->object, image->anchor, &anchor_addr))
    image->kernel_shift = anchor_addr - image->pgoff;
  return err;
}

bool image_elf_addr(const struct image *image, uint64_t site_addr, uint64_t *elf_addr) {
  if (image->kind != IMAGE_KERNEL)
    return object_addr_of_offset(image->code, site_addr, elf_addr);
  *elf_addr = site_addr + image->kernel_shift;
  return true;
}

/* Whether the recording shows that `binary` is a file other than those that share its name. */
static bool is_matched_firmly(const struct images *images, const struct binary *binary) {
  for (size_t i = 0; i < images->list.count; i++) {
    const struct image *image = &images->list.items[i];
    if ((image->binary == binary && image->match > MATCH_BASE_NAME) ||
        build_id_matches(image_build_id(images, image), object_build_id(binary->object)))
      return true;
  }
  return false;
}

static void withdraw_match(struct image *image) {
  image->binary = NULL;
  image->match = MATCH_NONE;
}

static struct error *check_named_binary(struct replay *replay, const struct binary *binary) {
  struct images *images = &replay->images;
  bool is_firm = is_matched_firmly(images, binary);
  for (size_t i = 0; i < images->list.count; i++) {
    struct image *image = &images->list.items[i];
    if (is_firm && image->binary == binary && image->match == MATCH_BASE_NAME)
      withdraw_match(image);
    const struct build_id *recorded = image_build_id(images, image);
    if (!is_firm && image->match == MATCH_NONE && recorded->size &&
        likeness(without_deleted_mark(&images->arena, image->path), binary))
      return stale_binary(binary, image->path, recorded);
  }
  return NULL;
}

/* Whether a named binary may be what `image` is, although no sample lies in the image. */
static bool may_be_named(const struct replay *replay, const struct image *image) {
  const struct binary_set *set = &replay->session->binaries;
  if (image_build_id(&replay->images, image)->size)
    return false;
  for (size_t i = 0; i < set->list.count && set->list.items[i]->named; i++) {
    if (shared_tail(image->path, object_path(set->list.items[i]->object)))
      return true;
  }
  return false;
}

static bool is_newer_than_recording(const struct replay *replay, const char *path) {
  struct stat recording, file;
  return !stat(replay->path, &recording) && !stat(path, &file) &&
         file.st_mtime > recording.st_mtime;
}

/* A file that has been at the recorded path since before the recording is the one that ran. */
static struct error *check_base_name_match(const struct replay *replay, struct image *image) {
  struct build_id id = build_id_at(image->path);
  bool is_other_build = id.size && !build_id_matches(&id, object_build_id(image->binary->object));
  if (!is_other_build || !is_from_here(&replay->recording) || access(replay->path, F_OK) != 0 ||
      is_newer_than_recording(replay, image->path))
    return NULL;
  if (image->binary->named)
    return stale_binary(image->binary, image->path, &id);
  withdraw_match(image);
  return NULL;
}

struct error *image_search_finish(struct replay *replay) {
  struct images *images = &replay->images;
  struct error *err = NULL;
  for (uint32_t site = 0; site < images->sites.count && !err; site++) {
    uint64_t image = images->sites.items[site].image;
    err = image == NO_INDEX ? NULL : image_search(replay, &images->list.items[image]);
  }
  for (size_t i = 0; i < images->list.count && !err; i++) {
    if (may_be_named(replay, &images->list.items[i]))
      err = image_search(replay, &images->list.items[i]);
  }
  const struct binary_set *set = &replay->session->binaries;
  for (size_t i = 0; i < set->list.count && set->list.items[i]->named && !err; i++)
    err = check_named_binary(replay, set->list.items[i]);
  for (size_t i = 0; i < images->list.count && !err; i++)
    if (images->list.items[i].match == MATCH_BASE_NAME)
      err = check_base_name_match(replay, &images->list.items[i]);
  return err;
}

void image_search_accept(struct replay *replay, const struct image *image) {
  struct binary *binary = image->binary;
  const char *path = object_path(binary->object);
  if (!binary->matched && image->match == MATCH_BASE_NAME)
    report_warning(&replay->session->job->reporter,
                   "%s: it is taken for %s by its name alone, since %s has no build id to check "
                   "it by; record with --buildid-mmap",
                   path, image->path, replay->path);
  if (!binary->matched && image->match == MATCH_PATH && is_same_file(image->path, path) &&
      is_newer_than_recording(replay, path))
    report_warning(&replay->session->job->reporter,
                   "%s: it is newer than %s, which has no build id to check it by; if it was "
                   "rebuilt, record again",
                   path, replay->path);
  binary->matched = true;
  session_depend_on(replay->session, path);
  session_depend_on(replay->session, object_path(image->code));
}

void image_search_explain_miss(const struct replay *replay, const struct image *image) {
  const struct build_id *recorded = image_build_id(&replay->images, image);
  if (image->kind != IMAGE_FILE || !recorded->size || !is_from_here(&replay->recording))
    return;
  struct build_id found = build_id_at(image->path);
  if (found.size && !build_id_matches(&found, recorded))
    report_warning(&replay->session->job->reporter,
                   "%s: it has been replaced since %s was recorded, so its code has no names; give "
                   "the folder of the build with id %s to --binary-dir",
                   image->path, replay->path, build_id_format(recorded).hex);
}

void image_search_report_unused(struct session *session) {
  const struct binary_set *set = &session->binaries;
  for (size_t i = 0; i < set->list.count && set->list.items[i]->named; i++) {
    if (binary_is_unused(set, set->list.items[i]))
      report_warning(&session->job->reporter,
                     "%s: no sample lies in this binary; check that it is the build that was "
                     "recorded",
                     object_path(set->list.items[i]->object));
  }
}

static struct error *check_folder(const char *option, const char *path) {
  struct stat status;
  if (!path)
    return NULL;
  if (stat(path, &status) != 0)
    return error_from_errno("%s: cannot be opened for %s", path, option);
  return S_ISDIR(status.st_mode) ? NULL
                                 : error_create("%s: not a folder; give %s one", path, option);
}

struct error *image_search_check_options(struct session *session) {
  const struct sample_options *options = &session->job->samples;
  struct error *err = check_folder("--symfs", options->symfs);
  if (!err)
    err = check_folder("--buildid-dir", options->build_id_dir);
  if (!err)
    err = check_folder("--jit-dir", options->jit_dir);
  struct binary *vmlinux;
  if (!err && options->vmlinux)
    err = binary_set_open(&session->binaries, options->vmlinux, &vmlinux);
  return err;
}
