#include "converter/heap/matching.h"

#include "converter/binary_index.h"

#define RECORD_WITH_ID "link it with -Wl,--build-id and record the profile again"

/* "build id 1234" or "no build id", for the caller to free. */
static char *describe_id(const struct build_id *id) {
  return id->size ? memory_printf("build id %s", build_id_format(id).hex)
                  : memory_string("no build id");
}

/* Says that `binary` is not the program that has `needed`. */
static struct error *other_program(const struct binary *binary, const struct build_id *needed) {
  char *wanted = describe_id(needed);
  char *found = describe_id(object_build_id(binary->object));
  struct error *err = error_create(
      "was written by a program with %s, %s %s has %s; %s", wanted, needed->size ? "but" : "and",
      object_path(binary->object), found,
      needed->size ? "name the binary that ran, or record the profile again with this one"
                   : RECORD_WITH_ID);
  free(wanted);
  free(found);
  return err;
}

struct error *heap_no_binary_matches(const struct session *session, const struct raw_dump *dump) {
  if (!dump->segment_count)
    return error_create("lists no module, so its addresses mean nothing; record it again");
  const struct build_id *needed = &dump->segments[0].build_id;
  const struct job *job = session->job;
  if (job->binaries.count == 1 && !job->binary_dirs.count)
    return other_program(session->binaries.list.items[0], needed);
  if (!needed->size)
    return error_create("was written by a program with no build id; " RECORD_WITH_ID);
  bool has_some = job->binaries.count + job->binary_dirs.count;
  return error_create(
      "was written by a program with build id %s%s; name it with --profiled-binary, "
      "or its folder with --binary-dir%s",
      build_id_format(needed).hex, has_some ? ", which none of the given binaries has" : "",
      has_some ? ", or record the profile again if it was rebuilt" : "");
}

static const struct binary *matched_user_of(const struct binary_set *set,
                                            const struct object *library) {
  for (size_t i = 0; i < set->list.count; i++)
    if (set->list.items[i]->matched && object_needs(set->list.items[i]->object, library))
      return set->list.items[i];
  return NULL;
}

static struct error *stale_library(const struct object *library, const struct binary *user) {
  const struct build_id *id = object_build_id(library);
  char *found = describe_id(id);
  struct error *err = error_create(
      "%s: has %s, and is not the library that %s ran with; %s", object_path(library), found,
      object_path(user->object),
      id->size ? "name the one that was loaded (`profconv show --format=json` lists a profile's "
                 "build ids), or record the profile again"
               : RECORD_WITH_ID);
  free(found);
  return err;
}

struct error *heap_refuse_stale_binaries(const struct session *session) {
  const struct binary_set *set = &session->binaries;
  const struct unmatched_program *program = &session->unmatched_program;
  for (size_t i = 0; session->stats.dumps && i < set->list.count; i++) {
    const struct binary *binary = set->list.items[i];
    if (!binary_is_unused(set, binary))
      continue;
    if (program->input && object_is_program(binary->object))
      return error_wrap(other_program(binary, &program->build_id), "%s", program->input);
    const struct binary *user = matched_user_of(set, binary->object);
    if (user)
      return stale_library(binary->object, user);
  }
  return NULL;
}

/* A folder may hold other builds of a library, so only a name that nothing has matched is stale. */
static void warn_of_stale_libraries_in_folders(const struct session *session) {
  const struct binary_set *set = &session->binaries;
  struct interner names = {0};
  for (size_t i = 0; i < set->list.count; i++)
    if (set->list.items[i]->matched)
      interner_string(&names, object_library_name(set->list.items[i]->object));
  string_list paths = {0};
  binary_index_list_libraries(set->index, &paths);
  for (size_t i = 0; i < paths.count; i++) {
    struct object *library = NULL;
    error_destroy(object_open(paths.items[i], &library));
    const struct binary *user = library ? matched_user_of(set, library) : NULL;
    size_t known = names.keys.count;
    if (user)
      interner_string(&names, object_library_name(library));
    if (user && names.keys.count > known)
      report_error_as_warning(&session->job->reporter, stale_library(library, user));
    object_close(library);
  }
  vec_deinit(&paths);
  interner_deinit(&names);
}

/* One who names only a library means to leave its programs out. */
static void warn_of_forgotten_program(const struct session *session) {
  const struct unmatched_program *program = &session->unmatched_program;
  bool has_program = false;
  for (size_t i = 0; i < session->binaries.list.count; i++)
    has_program |= object_is_program(session->binaries.list.items[i]->object);
  if (!program->input || !has_program)
    return;
  char *id = describe_id(&program->build_id);
  report_warning(&session->job->reporter,
                 "%s: was written by a program with %s, which is not among the binaries, so that "
                 "program's frames are dropped; name it with --profiled-binary",
                 program->input, id);
  free(id);
}

struct error *heap_check_binaries(const struct session *session) {
  struct error *err = heap_refuse_stale_binaries(session);
  if (err || !session->stats.dumps)
    return err;
  const struct binary_set *set = &session->binaries;
  const struct reporter *reporter = &session->job->reporter;
  warn_of_forgotten_program(session);
  warn_of_stale_libraries_in_folders(session);
  for (size_t i = 0; i < set->list.count; i++) {
    const struct object *object = set->list.items[i]->object;
    if (binary_is_unused(set, set->list.items[i]))
      report_warning(reporter, "%s: is in none of the profiles, so it adds no frames; %s",
                     object_path(object),
                     object_is_program(object)
                         ? "check that its profiles are among the inputs"
                         : "if it was loaded, check that it has not been rebuilt, and keep it "
                           "loaded until the program exits");
  }
  return NULL;
}
