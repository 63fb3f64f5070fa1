/* What ran in each binary, by ELF address: the first step towards a sample profile. */
#pragma once

#include "converter/session.h"

enum flow_kind {
  FLOW_SAMPLE, /* A plain sample, at `from` and `to` alike. */
  FLOW_RUN,    /* The instructions from `from` to `to`, both included, ran without a branch. */
  FLOW_BRANCH, /* `from` is FLOW_OUTSIDE if the branch came from elsewhere. */
};

#define FLOW_OUTSIDE UINT64_MAX

struct flow {
  uint64_t from, to, count;
  enum flow_kind kind;
  uint64_t samples; /* The count of a FLOW_SAMPLE without weights. */
};

struct binary_flows {
  struct binary *binary;
  const struct object *code; /* As in an image. */
  VEC(struct flow) flows;    /* Distinct. */
  struct interner keys;
  uint64_t samples; /* That count for it. */
};

struct flow_set {
  VEC(struct binary_flows) binaries; /* Those that have flows. */
};

/* Fails, saying what was sampled instead, if no sample lies in a binary that the user chose.
 * Deinitialize `set` after a failure too. */
MUST_USE struct error *flow_set_load(struct flow_set *set, struct session *session,
                                     struct input_span inputs);
void flow_set_deinit(struct flow_set *set);
