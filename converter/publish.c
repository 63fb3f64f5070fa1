#include "converter/publish.h"

#include "converter/convert.h"
#include "converter/depfile.h"
#include "converter/file_content.h"
#include "converter/output_names.h"
#include "converter/stats_json.h"

/* A name for a file that need not exist yet, which is the same however its folder is spelled. */
static const char *canonical_name(struct arena *arena, const char *path) {
  if (strcmp(path, "-") == 0)
    return path;
  const char *slash = strrchr(path, '/');
  char folder[PATH_MAX];
  if (!realpath(slash ? arena_copy(arena, path, (size_t)(slash - path) + 1) : ".", folder))
    return path;
  return arena_printf(arena, "%s/%s", folder, slash ? slash + 1 : path);
}

static bool collide(struct arena *arena, const char *path, const char *other) {
  return other && strcmp(path, "/dev/null") != 0 &&
         strcmp(canonical_name(arena, path), canonical_name(arena, other)) == 0;
}

static const char *depfile_target(const struct job *job, const struct side_outputs *sides) {
  if (sides->depfile_target)
    return sides->depfile_target;
  return job->output_path ? job->output_path : job->output_dir;
}

/* In "--stats *.raw", the option takes the first profile for its value. */
static struct error *add_side_output(struct input_search *search, const char *option,
                                     const char *path) {
  if (!path)
    return NULL;
  string_list *others = &search->side_outputs;
  if (collide(search->arena, path, search->job->output_path) ||
      (others->count && collide(search->arena, path, others->items[0])))
    return error_create("%s: another output goes to '%s' too; give each its own", option, path);
  enum file_content content = file_content_of(path);
  if (content_is_profile(content) || content == CONTENT_BINARY)
    return error_create("%s: %s would replace a profile or a binary; choose another name", path,
                        option);
  vec_push(others, path);
  return NULL;
}

struct error *publish_check(struct input_search *search, const struct side_outputs *sides) {
  const struct job *job = search->job;
  if (sides->depfile_target && !sides->depfile_path)
    return error_create("--depfile-target has no effect without --depfile");
  if (sides->depfile_path && strcmp(depfile_target(job, sides), "-") == 0)
    return error_create("--depfile: standard output is not a target; add --depfile-target");
  struct error *err = add_side_output(search, "--stats", sides->stats_path);
  return err ? err : add_side_output(search, "--depfile", sides->depfile_path);
}

static struct error *write_depfile(struct output *out, const char *target,
                                   const struct input_search *search,
                                   const struct session *session) {
  string_list paths = {0};
  for (size_t i = 0; i < search->job->inputs.count; i++) /* The skipped ones too. */
    vec_push(&paths, search->job->inputs.items[i].path);
  for (size_t i = 0; i < session->files_used.keys.count; i++)
    vec_push(&paths, (const char *)session->files_used.keys.items[i].data);
  for (size_t i = 0; i < search->consulted.count; i++)
    vec_push(&paths, search->consulted.items[i]);
  struct error *err = depfile_write(out, target, &paths);
  vec_deinit(&paths);
  return output_finish(out, err);
}

static struct error *open_side_output(const struct job *job, const char *path, struct output *out) {
  if (!path)
    return NULL;
  bool is_among_outputs =
      job->output_dir && strncmp(path, job->output_dir, strlen(job->output_dir)) == 0;
  struct error *err = is_among_outputs ? output_make_folders(path) : NULL;
  return err ? err : output_open(out, path);
}

struct error *publish(const struct input_search *search, const struct side_outputs *sides,
                      void (*done)(void *context, const struct session *session), void *context) {
  const struct job *job = search->job;
  /* Opened first, so that a bad name for one of them fails before the work. */
  struct output stats = {0};
  struct output depfile = {0};
  struct error *err = open_side_output(job, sides->stats_path, &stats);
  if (!err)
    err = open_side_output(job, sides->depfile_path, &depfile);

  if (!err) {
    struct session session;
    struct output result = {0};
    err = convert(job, &session, &result);
    if (!err && sides->depfile_path)
      err = write_depfile(&depfile, depfile_target(job, sides), search, &session);
    if (!err && sides->stats_path) {
      stats_write_json(&stats, &session);
      err = output_commit(&stats);
    }
    /* Last: a run that has failed may be repeated, and its output may be one of its inputs. */
    if (job->output_path)
      err = output_finish(&result, err);
    if (!err && done)
      done(context, &session);
    session_deinit(&session);
  }
  output_discard(&stats);
  output_discard(&depfile);
  return err;
}
