#include "converter/heap/matching.h"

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
  return error_create(
      "was written by a program with build id %s%s; name it with --profiled-binary, "
      "or its folder with --binary-dir",
      build_id_format(needed).hex,
      job->binaries.count + job->binary_dirs.count ? ", which none of the given binaries has" : "");
}

/* A stripped copy and its debug file may both be named, and only one of them is used. */
static bool is_unmatched(const struct binary_set *set, const struct binary *binary) {
  if (!binary->named || binary->matched)
    return false;
  for (size_t i = 0; i < set->list.count; i++)
    if (set->list.items[i]->matched && build_id_matches(object_build_id(set->list.items[i]->object),
                                                        object_build_id(binary->object)))
      return false;
  return true;
}

static const struct binary *matched_user_of(const struct binary_set *set,
                                            const struct binary *library) {
  for (size_t i = 0; i < set->list.count; i++)
    if (set->list.items[i]->matched && object_needs(set->list.items[i]->object, library->object))
      return set->list.items[i];
  return NULL;
}

static struct error *stale_library(const struct binary *library, const struct binary *user) {
  const struct build_id *id = object_build_id(library->object);
  char *found = describe_id(id);
  struct error *err = error_create(
      "%s: has %s, and is not the library that %s ran with; %s", object_path(library->object),
      found, object_path(user->object),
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
    if (!is_unmatched(set, binary))
      continue;
    if (program->input && object_is_program(binary->object))
      return error_wrap(other_program(binary, &program->build_id), "%s", program->input);
    const struct binary *user = matched_user_of(set, binary);
    if (user)
      return stale_library(binary, user);
  }
  return NULL;
}

struct error *heap_check_binaries(const struct session *session) {
  struct error *err = heap_refuse_stale_binaries(session);
  if (err || !session->stats.dumps)
    return err;
  const struct binary_set *set = &session->binaries;
  const struct reporter *reporter = &session->job->reporter;
  for (size_t i = 0; i < set->list.count; i++) {
    const struct object *object = set->list.items[i]->object;
    if (is_unmatched(set, set->list.items[i]))
      report_warning(reporter, "%s: is in none of the profiles, so it adds no frames; %s",
                     object_path(object),
                     object_is_program(object)
                         ? "check that its profiles are among the inputs"
                         : "if it was loaded, check that it has not been rebuilt, and keep it "
                           "loaded until the program exits");
  }
  return NULL;
}
