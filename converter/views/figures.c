#include "converter/views/figures.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(1, 2) static struct figure figure_printf(const char *format, ...) {
  struct figure figure;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(figure.text, sizeof figure.text, format, arguments);
  va_end(arguments);
  return figure;
}

struct figure exact_figure(uint64_t value) {
  if (value < 1000)
    return figure_printf("%" PRIu64, value);
  return figure_printf("%s,%03" PRIu64, exact_figure(value / 1000).text, value % 1000);
}

static struct figure three_digits(double value, const char *unit) {
  return figure_printf("%.*f%s", (value < 99.95) + (value < 9.995), value, unit);
}

/* `units` ends with null. */
static struct figure scaled(double value, double step, const char *const *units) {
  for (; value >= 999.5 && units[1]; units++)
    value /= step;
  return three_digits(value, *units);
}

static const char *const decimal_units[] = {"", "k", "M", "G", "T", "P", "E", NULL};

struct figure count_figure(uint64_t value) {
  return value < 10000 ? figure_printf("%" PRIu64, value)
                       : scaled((double)value, 1000, decimal_units);
}

struct figure bytes_figure(uint64_t bytes) {
  static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", NULL};
  return bytes < 1024 ? figure_printf("%" PRIu64 " B", bytes) : scaled((double)bytes, 1024, units);
}

struct figure duration_figure(double milliseconds) {
  if (milliseconds < 999.5)
    return figure_printf("%.0f ms", milliseconds);
  double seconds = milliseconds / 1000;
  return seconds < 9999.5 ? three_digits(seconds, " s") : three_digits(seconds / 3600, " h");
}

struct figure density_figure(double density) {
  if (density == 0)
    return figure_printf("0");
  return density < 0.1 ? figure_printf("%.3f", density) : scaled(density, 1000, decimal_units);
}

struct figure share_figure(uint64_t part, uint64_t whole) {
  if (part == 0 || whole == 0)
    return figure_printf("0%%");
  if (part >= whole)
    return figure_printf("100%%");
  double percent = 100 * (double)part / (double)whole;
  return percent < 0.05 ? figure_printf("<0.1%%") : figure_printf("%.1f%%", MIN(percent, 99.9));
}
