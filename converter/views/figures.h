/* Numbers as people read them. */
#pragma once

#include "formats/base/compiler.h"

struct figure {
  char text[32];
};

struct figure exact_figure(uint64_t value);                /* "1,234,567" */
struct figure count_figure(uint64_t value);                /* "1234", "12.3k", "1.23M" */
struct figure bytes_figure(uint64_t bytes);                /* "512 B", "1.18 MiB" */
struct figure duration_figure(double milliseconds);        /* "12 ms", "1.23 s" */
struct figure density_figure(double density);              /* "0.03", "12.3", "4.56k" */
struct figure share_figure(uint64_t part, uint64_t whole); /* "12.3%"; never rounds to 0 or 100 */

static inline const char *plural(uint64_t count) {
  return count == 1 ? "" : "s";
}
