/* How two heap profiles differ in what the compiler gets. */
#pragma once

#include "converter/views/context_matcher.h"
#include "converter/views/heap_view.h"
#include "converter/views/report_options.h"
#include "converter/views/screen.h"
#include "converter/views/site_finder.h"

#include <jansson.h>

struct diff_context {
  struct stack stack;
  struct {
    bool present;
    enum outcome outcome;
    uint64_t bytes;
  } sides[SIDE_COUNT];
};

/* A context may both change its class and grow or shrink. */
enum change {
  CHANGE_CLASS,
  CHANGE_APPEARED,
  CHANGE_VANISHED,
  CHANGE_GREW,
  CHANGE_SHRANK,
  CHANGE_COUNT
};

struct changed_context {
  const struct diff_context *context;
  uint64_t bytes; /* That the change is about: the difference, for growing and shrinking. */
};

struct change_list {
  VEC(struct changed_context) contexts; /* Largest first. */
  uint64_t bytes;
};

struct diff_side {
  struct heap_profile profile; /* Reduced, but its stacks are in the session's code table. */
  struct tally total;          /* Of the focus. */
  uint64_t cold_bytes;         /* Likewise. */
  uint64_t dropped_bytes;      /* Of the whole input; these take no part. */
};

struct heap_diff {
  const struct report_options *options;
  struct diff_side sides[SIDE_COUNT];
  struct stack_names names;
  struct site_finder sites;
  VEC(struct diff_context) contexts;
  struct change_list changes[CHANGE_COUNT];
  uint64_t unchanged_bytes; /* New bytes in contexts that the old profile has, with that class. */
};

/* The session is FOR_PEOPLE. Deinitialize the diff after a failure too. */
MUST_USE struct error *heap_diff_init(struct heap_diff *diff, struct session *session,
                                      const struct input_span inputs[SIDE_COUNT],
                                      const struct report_options *options);
void heap_diff_deinit(struct heap_diff *diff);

/* The share of the new bytes whose hint is unchanged; 0 if there are none. */
double heap_diff_unchanged_percent(const struct heap_diff *diff);

void heap_diff_print(const struct heap_diff *diff, struct screen *screen);
json_t *heap_diff_json(const struct heap_diff *diff);
