/* Writing one self-contained web page: the files beside this one, with the profile inside as JSON.
 *
 * page.js describes that JSON. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/stack_names.h"

#include <jansson.h>

/* What the page needs to classify a heap context again when a threshold moves. */
struct page_context {
  uint64_t bytes;
  uint32_t site;           /* Its place in the report's list of sites, which may stop before it. */
  uint32_t outcome;        /* Its place in the report's list of classes. */
  float lifetime, density; /* As clang computes them. */
};

struct page {
  const struct stack_profile *profile;
  const struct stack_names *names;
  const json_t *report;                /* What `profconv report --format=json` prints. */
  const struct page_context *contexts; /* One for each row; null for a CPU profile. */
};

void html_write(const struct page *page, unsigned threads, struct output *out);
