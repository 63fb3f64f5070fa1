#include "converter/cli/stats_text.h"

#include "converter/printable.h"
#include "converter/stats_json.h"

#include <inttypes.h>

static const char *plural(uint64_t count) {
  return count == 1 ? "" : "s";
}

void stats_print_summary(FILE *to, const struct session *session) {
  const struct stats *stats = &session->stats;
  fprintf(to, "profconv: read %" PRIu64 " file%s", stats->files_read, plural(stats->files_read));
  if (stats->skipped.count)
    fprintf(to, ", skipped %zu", stats->skipped.count);
  if (stats->samples_read)
    fprintf(to, "; kept %" PRIu64 " of %" PRIu64 " sample%s", stats->samples_kept,
            stats->samples_read, plural(stats->samples_read));
  else
    fprintf(to, "; kept %" PRIu64 " of %" PRIu64 " context%s", stats->kept.contexts,
            stats->read.contexts, plural(stats->read.contexts));
  fprintf(to, "; wrote %" PRIu64 " bytes in %" PRIu64 " file%s\n", stats->file_bytes_written,
          stats->files_written, plural(stats->files_written));
}

static void print_tally(FILE *to, const struct tally *tally, const char *label, const char *what) {
  fprintf(to, "%12" PRIu64 " %14" PRIu64 " %18" PRIu64 "  %s%s\n", tally->contexts,
          tally->allocations, tally->bytes, label, what);
}

static void print_contexts(FILE *to, const struct stats *stats) {
  fprintf(to, "\n%12s %14s %18s\n", "contexts", "allocations", "bytes");
  print_tally(to, &stats->read, "read", "");
  print_tally(to, &stats->kept, "kept", "");
  print_tally(to, &stats->dropped, "dropped", "");
  for (enum location_state state = 0; state < LOCATION_STATE_COUNT; state++)
    if (stats->dropped_by_reason[state].contexts)
      print_tally(to, &stats->dropped_by_reason[state], "  ", location_state_text(state));
  fprintf(to,
          "\nDumps: %" PRIu64 "\nStacks cut at malloc_context_size: %" PRIu64
          "\nContexts written: %" PRIu64 ", of which %" PRIu64 " scaled to fit\n",
          stats->dumps, stats->cut_stacks, stats->contexts_written, stats->contexts_scaled);
  for (enum location_state state = 0; state < LOCATION_STATE_COUNT; state++)
    if (stats->frames_dropped[state])
      fprintf(to, "Frames dropped, %s: %" PRIu64 "\n", location_state_text(state),
              stats->frames_dropped[state]);
}

static void print_path(FILE *to, const char *path) {
  struct arena arena = {0};
  fputs(printable(&arena, path), to);
  arena_deinit(&arena);
}

static void print_module(FILE *to, const struct module *module, const struct module_stats *stats) {
  fputs("\nModule ", to);
  print_path(to, *module->path ? module->path : "without a binary");
  fprintf(to, ", build id %s\n",
          module->build_id.size ? build_id_format(&module->build_id).hex : "none");
  if (stats->kept.contexts)
    print_tally(to, &stats->kept, "kept", "");
  if (stats->dropped.contexts)
    print_tally(to, &stats->dropped, "dropped", "");
  for (enum location_state state = 0; state < LOCATION_STATE_COUNT; state++)
    if (stats->locations[state])
      fprintf(to, "  Addresses, %s: %" PRIu64 "\n", location_state_text(state),
              stats->locations[state]);
}

void stats_print_details(FILE *to, const struct session *session) {
  const struct stats *stats = &session->stats;
  fprintf(to, "Files read: %" PRIu64 ", of %" PRIu64 " bytes\n", stats->files_read,
          stats->file_bytes_read);
  for (size_t i = 0; i < stats->skipped.count; i++) {
    fputs("Skipped ", to);
    print_path(to, stats->skipped.items[i].path);
    fprintf(to, ": %s\n", stats->skipped.items[i].reason);
  }
  if (stats->samples_read)
    fprintf(to,
            "Samples: %" PRIu64 " read, %" PRIu64 " kept, %" PRIu64
            " dropped for lack of debug info, %" PRIu64 " lost while recording\n",
            stats->samples_read, stats->samples_kept, stats->samples_without_debug_info,
            stats->samples_lost);
  else
    print_contexts(to, stats);
  for (size_t i = 0; i < stats->modules.count; i++)
    if (module_was_hit(&stats->modules.items[i]))
      print_module(to, &session->code.modules.items[i], &stats->modules.items[i]);
  fputc('\n', to);
}
