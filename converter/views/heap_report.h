/* Where the memory goes and what will be hinted: the contexts of a view, summed up by outcome and
 * by allocation site. A report borrows its view. */
#pragma once

#include "converter/views/heap_view.h"
#include "converter/views/report_options.h"
#include "converter/views/screen.h"

#include <jansson.h>

struct heap_sums {
  struct tally tally;       /* Here `contexts` counts distinct ones. */
  double lifetime, density; /* Over all allocations, in a verdict's units. */
};

void heap_sums_add(struct heap_sums *sums, const struct heap_contexts *contexts, size_t index);

/* 0 without allocations. */
static inline double heap_sums_average(const struct heap_sums *sums, double total) {
  return sums->tally.allocations ? total / (double)sums->tally.allocations : 0;
}

/* Contexts of a site that read the same, such as those of an unrolled loop. */
struct site_context {
  uint32_t row; /* One of them. */
  struct heap_sums sums;
  struct heap_histogram histogram;
};

struct heap_site {
  const struct named_frame *frame;
  struct heap_sums sums;
  struct tally by_outcome[OUTCOME_COUNT];
  /* It has a cold context, and the site or its call of operator new has another kind too. */
  bool needs_cloning;
  VEC(struct site_context) contexts; /* Largest first; only if the site is shown with them. */
};

/* "cold", or "mixed" if the contexts that the compiler sees disagree. */
struct outcome_name heap_site_class(const struct heap_site *site);

struct drop_reason {
  enum location_state state;
  uint32_t module; /* NO_INDEX if none. */
  struct tally tally;
};

/* A phrase to follow the module's name. */
const char *drop_reason_text(const struct drop_reason *drop);

struct heap_report {
  const struct heap_view *view;
  const struct report_options *options;
  enum report_order order;
  struct heap_thresholds thresholds;
  struct tally whole; /* Of the profile. All that follows is of the focus. */
  struct tally total, by_outcome[OUTCOME_COUNT];
  VEC(struct drop_reason) drops;        /* Largest first. */
  uint64_t unhinted_cold_bytes;         /* Known not to come straight from operator new. */
  VEC(struct heap_site) sites;          /* In `order`. */
  uint32_t *row_sites;                  /* The site of each row; NO_INDEX outside the focus. */
  VEC(const struct heap_site *) cloned; /* Those that need it, the most cold bytes first. */
  string_list notes;                    /* Sentences about the profile's use. */
  struct arena arena;
};

/* Deinitialize the report after a failure too. */
MUST_USE struct error *heap_report_init(struct heap_report *report, const struct heap_view *view,
                                        const struct session *session,
                                        const struct report_options *options);
void heap_report_deinit(struct heap_report *report);

void heap_report_print(const struct heap_report *report, struct screen *screen);
json_t *heap_report_json(const struct heap_report *report);
