#include "converter/heap/versions.h"

#include "formats/model/pgo_profile.h"

enum { PREVIOUS_CONTAINER = 11, RICHEST_SECTION = 4, FIRST_CLANG_WITH_RICHEST = 21 };

struct error *heap_versions_asked(const struct job *job, struct indexed_versions *versions) {
  unsigned release = job->clang_release;
  int section = job->section_version;
  if (release && (release < CLANG_OLDEST || release > CLANG_NEWEST))
    return error_create(
        "--clang-version=%u: profconv knows what clang %d to %d read; choose one of "
        "those",
        release, CLANG_OLDEST, CLANG_NEWEST);
  if (section < SECTION_UNCHOSEN || section == 1 || section > RICHEST_SECTION)
    return error_create("--memprof-version=%d: there is no such version; choose 0, 2, 3 or 4",
                        section);
  /* Section 0 is for the oldest releases, so it goes into a container that they read. */
  *versions = section == 0 ? indexed_versions_for_clang(CLANG_OLDEST) : INDEXED_DEFAULT_VERSIONS;
  if (release)
    *versions = indexed_versions_for_clang(release);
  if (section != SECTION_UNCHOSEN)
    versions->section = (unsigned)section;
  if (job->previous_container)
    versions->container = PREVIOUS_CONTAINER;
  if (release && !clang_reads_section(release, versions->section))
    return error_create("--memprof-version=%d: clang %u does not read that; drop it or "
                        "--clang-version",
                        section, release);
  if (release && !clang_reads_container(release, versions->container))
    return error_create("--write-prev-version: clang %u does not read container %u; drop it or "
                        "--clang-version",
                        release, versions->container);
  return NULL;
}

static struct error *keep_container(const struct job *job, unsigned container,
                                    struct indexed_versions *versions) {
  bool conflicts = job->previous_container && container != PREVIOUS_CONTAINER;
  versions->container = container;
  if (conflicts)
    return error_create("--write-prev-version: the instrumentation profile among the inputs has "
                        "container version %u, and keeps it; drop the flag, or index that profile "
                        "with it",
                        container);
  if (job->clang_release && !clang_reads_container(job->clang_release, container))
    return error_create("--clang-version=%u: the instrumentation profile among the inputs has "
                        "container version %u, which that clang does not read; index it with "
                        "llvm-profdata %u",
                        job->clang_release, container, job->clang_release);
  return NULL;
}

/* What only the richest section can hold of `profile`, or null. */
static const char *rich_content(const struct heap_profile *profile) {
  bool has_callees = false;
  for (size_t i = 0; i < profile->call_sites.count; i++)
    has_callees |= profile->call_sites.items[i].callee_count != 0;
  if (!profile->data_access)
    return has_callees ? "callee GUIDs" : NULL;
  return has_callees ? "callee GUIDs and data access records" : "data access records";
}

struct error *heap_versions_for(const struct job *job, const struct heap_profile *profile,
                                struct indexed_versions *versions) {
  struct error *err = heap_versions_asked(job, versions);
  if (!err && profile->pgo)
    err = keep_container(job, pgo_profile_container_version(profile->pgo), versions);
  const char *rich = rich_content(profile);
  if (err || !rich || versions->section == RICHEST_SECTION)
    return err;

  unsigned release = job->clang_release;
  if (job->section_version != SECTION_UNCHOSEN ||
      (release && !clang_reads_section(release, RICHEST_SECTION))) {
    report_warning(&job->reporter,
                   "the inputs have %s, which MemProf version %u cannot hold, so they are dropped; "
                   "--memprof-version=%d keeps them, for clang %d and later",
                   rich, versions->section, RICHEST_SECTION, FIRST_CLANG_WITH_RICHEST);
    return NULL;
  }
  if (!release)
    report_warning(&job->reporter,
                   "the inputs have %s, which MemProf version %u cannot hold, so the output has "
                   "version %d, for clang %d and later; choose with --memprof-version",
                   rich, versions->section, RICHEST_SECTION, FIRST_CLANG_WITH_RICHEST);
  versions->section = RICHEST_SECTION;
  return NULL;
}
