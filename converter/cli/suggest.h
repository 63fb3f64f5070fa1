/* Guessing what a mistyped word was meant to be. */
#pragma once

#include "formats/base/compiler.h"

/* Set the first two fields, and offer each candidate. */
struct suggestion {
  const char *typed;
  size_t typed_size;
  const char *best; /* Null while no candidate was close. */
  size_t distance;
};

/* Null is not close to anything. Of equally close candidates the first stays. */
void suggestion_offer(struct suggestion *suggestion, const char *candidate);
