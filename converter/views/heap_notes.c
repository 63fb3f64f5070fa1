#include "converter/views/heap_notes.h"

#include "converter/heap/reduce.h"
#include "converter/views/figures.h"

#include <math.h>

#define LIFETIME_OPTION "-memprof-ave-lifetime-cold-threshold"
#define DENSITY_OPTION "-memprof-lifetime-access-density-cold-threshold"

#define MILLISECONDS 1000.0

#define add_note(report, ...)                                                                      \
  vec_push(&(report)->notes, arena_printf(&(report)->arena, __VA_ARGS__))

static bool is_judged(const struct heap_report *report, size_t row) {
  return report->row_sites[row] != NO_INDEX &&
         report->view->verdicts[row].outcome != OUTCOME_DROPPED;
}

/* In milliseconds, as far as the profile shows. The runtime's clock starts up to a second before
 * the process does. */
static double run_length(const struct heap_view *view) {
  double length = 0;
  for (size_t row = 0; row < view->contexts.list.count; row++) {
    double freed = (double)heap_context_value(&view->contexts, row, HEAP_DEALLOC_TIMESTAMP);
    length = fmax(length, fmax(freed - MILLISECONDS, view->verdicts[row].lifetime));
  }
  return length;
}

static double longest_lifetime(const struct heap_report *report) {
  double longest = 0;
  for (size_t row = 0; row < report->view->contexts.list.count; row++)
    if (is_judged(report, row))
      longest = fmax(longest, report->view->verdicts[row].lifetime);
  return longest;
}

static uint64_t cold_bytes_at(const struct heap_report *report, unsigned cold_lifetime) {
  const struct heap_view *view = report->view;
  struct heap_thresholds thresholds = report->thresholds;
  thresholds.cold_lifetime = cold_lifetime;
  uint64_t bytes = 0;
  for (size_t row = 0; row < view->contexts.list.count; row++)
    if (is_judged(report, row) &&
        heap_classify_averages(view->verdicts[row].lifetime, view->verdicts[row].density,
                               &thresholds) == HEAP_COLD)
      bytes = add_saturating(bytes, heap_context_value(&view->contexts, row, HEAP_TOTAL_SIZE));
  return bytes;
}

static void explain_nothing_cold(struct heap_report *report) {
  unsigned seconds = report->thresholds.cold_lifetime;
  double needed = seconds * MILLISECONDS;
  double longest = longest_lifetime(report);
  if (longest >= needed) {
    add_note(report,
             "Nothing is cold: all that lives %u s or longer has at least %g accesses per byte per "
             "second. To raise that limit, give " DENSITY_OPTION "=X to profconv, and after -mllvm "
             "to clang.",
             seconds, (double)report->thresholds.cold_density);
    return;
  }
  unsigned suggested = (unsigned)(longest / 2 / MILLISECONDS);
  add_note(report,
           "Nothing is cold because %s shorter than the lifetime threshold of %u s: the longest "
           "lifetime is %s. Train for longer, or give " LIFETIME_OPTION
           "=%u to profconv, and after "
           "-mllvm to clang; that makes %s cold.",
           run_length(report->view) < needed ? "the run was" : "all lifetimes are", seconds,
           duration_figure(longest).text, suggested,
           share_figure(cold_bytes_at(report, suggested), report->total.bytes).text);
}

static bool has_unnamed_functions(const struct code_table *code) {
  for (size_t i = 0; i < code->locations.count; i++) {
    const struct location *location = &code->locations.items[i];
    if (location->state == LOCATION_RESOLVED && location->frame_count && !location->frames->name)
      return true;
  }
  return false;
}

/* The remedy for the largest part that is dropped, if that is a tenth of the bytes or more. */
static void advise_on_drops(struct heap_report *report) {
  if (report->drops.count == 0 || report->drops.items->tally.bytes < report->total.bytes / 10)
    return;
  enum location_state reason = report->drops.items->state;
  add_note(report, "To keep what is dropped, %s.%s", heap_drop_remedy(reason),
           reason == LOCATION_NO_BINARY ? " What the system's libraries allocate for themselves "
                                          "can get no hint, so it need not be kept."
                                        : "");
}

void heap_notes_add(struct heap_report *report, const struct session *session) {
  if (report->options->focus && report->total.contexts == 0)
    add_note(report, "No function or file of the profile matches the focus.");
  if (report->by_outcome[OUTCOME_COLD].contexts == 0 &&
      report->total.contexts > report->by_outcome[OUTCOME_DROPPED].contexts)
    explain_nothing_cold(report);
  if (report->unhinted_cold_bytes)
    add_note(report,
             "%s of the cold bytes (%s) come from malloc or from library code, and get no hint: "
             "clang annotates only calls of operator new.",
             share_figure(report->unhinted_cold_bytes, report->by_outcome[OUTCOME_COLD].bytes).text,
             bytes_figure(report->unhinted_cold_bytes).text);
  advise_on_drops(report);
  if (session->stats.cut_stacks)
    add_note(report,
             "Stacks cut at the runtime's depth limit: %s. Train with "
             "MEMPROF_OPTIONS=malloc_context_size=255 for deeper ones.",
             exact_figure(session->stats.cut_stacks).text);
  if (!has_unnamed_functions(&session->code))
    return;
  if (session->binaries.list.count == 0)
    add_note(report, "Functions are shown by their GUIDs. For names and lines, give the binaries "
                     "with --profiled-binary.");
  else
    add_note(report, "Some functions are in none of the binaries, and are shown by their GUIDs. "
                     "If a binary is not the one that was profiled, its lines are wrong too.");
}
