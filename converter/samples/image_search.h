/* Finds the binary of an image.
 *
 * A recorded build id must match. Without one, the path decides, and then the base name. A profile
 * for the compiler uses only the binaries that the user named or pointed to; views also try the
 * recorded path and perf's cache. */
#pragma once

#include "converter/samples/replay.h"

/* Opens what the job's options name, so that a mistake in them fails before any input is read. */
MUST_USE struct error *image_search_check_options(struct session *session);

MUST_USE struct error *image_search_now(struct replay *replay, struct image *image);

/* Sets the image's `match` and `binary`, unless they are set. */
MUST_USE static inline struct error *image_search(struct replay *replay, struct image *image) {
  return image->match == MATCH_UNTRIED ? image_search_now(replay, image) : NULL;
}

/* Searches for every image that has a site, now that the whole recording is known. Withdraws the
 * matches by base name of binaries that match better elsewhere. Fails if a named binary is another
 * build of a file that was sampled. */
MUST_USE struct error *image_search_finish(struct replay *replay);

/* Notes that the result uses the image's binary. */
void image_search_accept(struct replay *replay, const struct image *image);

/* For an image without a binary: warns if another build is at its path. */
void image_search_explain_miss(const struct replay *replay, const struct image *image);

/* Warns of each named binary that no recording had a sample in. */
void image_search_report_unused(struct session *session);

/* The ELF address of a site in the image's binary. False if the binary has no code there. */
bool image_elf_addr(const struct image *image, uint64_t site_addr, uint64_t *elf_addr);

/* Where perf's cache would keep the file `name` of a build id. Null if there is no cache. */
char *image_search_cache_path(const struct session *session, const struct build_id *build_id,
                              const char *name, struct arena *arena);
