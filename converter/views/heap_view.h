/* A heap profile as people see it: every context with all its frames, and beside each what the
 * compiler will make of it. */
#pragma once

#include "converter/session.h"
#include "converter/views/screen.h"
#include "formats/model/heap_profile.h"
#include "formats/model/stack_names.h"

/* A context's class, or that the compiler never sees it. In the order of a report. */
enum outcome { OUTCOME_COLD, OUTCOME_NOT_COLD, OUTCOME_HOT, OUTCOME_DROPPED, OUTCOME_COUNT };

struct outcome_name {
  const char *key;  /* For scripts, as clang spells it. */
  const char *text; /* For people. */
};

extern const struct outcome_name outcome_names[OUTCOME_COUNT];

enum style outcome_style(enum outcome outcome);

/* Counts the context once, with its allocations and bytes. */
void tally_context(struct tally *tally, const struct heap_contexts *contexts, size_t index);

/* What clang computes for a context. Without allocations, the averages are not numbers. */
struct verdict {
  enum outcome outcome;
  float lifetime; /* The average, in milliseconds. */
  float density;  /* The average, in accesses per byte per second. */
};

struct verdict verdict_of(const struct heap_contexts *contexts, size_t index,
                          const struct heap_thresholds *thresholds);

struct heap_view {
  struct heap_contexts contexts; /* Distinct, with every recorded location. */
  struct heap_profile reduced;   /* What the compiler gets. */
  uint32_t *reduced_index;       /* Where each of `contexts` went in that, or NO_INDEX. */
  /* For each of `contexts`: that of the merged context that it became a part of. A dropped one has
   * its own averages. */
  struct verdict *verdicts;
  struct stack_profile stacks; /* A row for each of `contexts`, labelled with its outcome. */
  struct stack_names names;
};

/* The session is FOR_PEOPLE. Deinitialize the view after a failure too. */
MUST_USE struct error *heap_view_load(struct heap_view *view, struct session *session,
                                      struct input_span inputs, bool keep_histograms);
void heap_view_deinit(struct heap_view *view);
