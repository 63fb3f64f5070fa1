/* Where the time goes: the samples of a CPU profile, summed up by function, thread and module. */
#pragma once

#include "converter/session.h"
#include "converter/views/report_options.h"
#include "converter/views/screen.h"

#include <jansson.h>

struct cpu_view {
  struct stack_profile stacks;
  struct stack_names names;
};

/* The session is FOR_PEOPLE. Deinitialize the view after a failure too. */
MUST_USE struct error *cpu_view_load(struct cpu_view *view, struct session *session,
                                     struct input_span inputs);
void cpu_view_deinit(struct cpu_view *view);

/* Weights are in the view's default measure. An inlined function counts as one of its own. */
struct cpu_function {
  struct named_frame frame; /* Its name, and where it starts. */
  uint64_t self, total;     /* As the leaf, and anywhere on the stack. */
  size_t last_row;          /* One more than the last that counted towards `total`. */
};

struct cpu_share {
  const char *name;
  uint64_t weight;
};

typedef VEC(struct cpu_share) cpu_share_list;

/* Borrows its view. */
struct cpu_report {
  const struct cpu_view *view;
  const struct report_options *options;
  enum report_order order;
  uint64_t whole, total; /* Of the profile, and of the focus, which all that follows is about. */
  uint64_t lost;         /* Samples that the kernel could not record. */
  VEC(struct cpu_function) functions; /* In `order`. */
  cpu_share_list threads, modules;    /* Largest first. A sample is in the module of its leaf. */
};

/* Deinitialize the report after a failure too. */
MUST_USE struct error *cpu_report_init(struct cpu_report *report, const struct cpu_view *view,
                                       const struct session *session,
                                       const struct report_options *options);
void cpu_report_deinit(struct cpu_report *report);

void cpu_report_print(const struct cpu_report *report, struct screen *screen);
json_t *cpu_report_json(const struct cpu_report *report);
