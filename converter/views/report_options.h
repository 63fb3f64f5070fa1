/* What a user can choose about a report or a diff. */
#pragma once

#include "formats/base/compiler.h"

enum report_order {
  ORDER_DEFAULT, /* Bytes for a heap, self for a CPU profile. */
  ORDER_BYTES,
  ORDER_COUNT,
  ORDER_LIFETIME,
  ORDER_DENSITY,
  ORDER_SELF,
  ORDER_TOTAL,
};

/* Ends with null. */
extern const char *const report_order_names[];

enum report_format { REPORT_TEXT, REPORT_JSON };

struct report_options {
  enum report_format format;
  enum report_order order;
  unsigned top;      /* How many rows of each list to show; 0 for all. */
  const char *focus; /* A pattern; null for everything. */
  bool with_contexts;
  unsigned context_limit; /* For each site; 0 for all. */
};

/* How many of `count` things a limit from above lets through. */
static inline size_t within_limit(size_t count, unsigned limit) {
  return limit ? MIN(count, limit) : count;
}
