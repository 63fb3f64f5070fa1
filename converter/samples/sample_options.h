/* What a user can choose about perf.data inputs. All zeros is the default. */
#pragma once

#include "formats/base/memory.h"

struct sample_options {
  const char *event; /* Null stands for the first that has samples. */
};

void sample_options_deinit(struct sample_options *options);
