/* What a user can choose about the views. All zeros is the default. */
#pragma once

struct view_options {
  const char *measure; /* What folded stacks are weighted by; null stands for the usual. */
};
