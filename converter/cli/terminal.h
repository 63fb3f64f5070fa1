/* Standard error: warnings always, and a progress bar if it is a terminal. */
#pragma once

#include "formats/base/error.h"

struct terminal {
  bool interactive;
  bool bar_shown;
  uint64_t drawn_at; /* Milliseconds. */
};

/* The reporter borrows `terminal`. */
struct reporter terminal_init(struct terminal *terminal);

/* Removes the progress bar. Call it before printing anything else. */
void terminal_clear(struct terminal *terminal);
