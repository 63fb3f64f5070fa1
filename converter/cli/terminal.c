#include "converter/cli/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 24, REDRAW_MILLISECONDS = 100, USUAL_COLUMNS = 80 };

void terminal_clear(struct terminal *terminal) {
  if (terminal->bar_shown)
    fputs(ERASE_LINE, stderr);
  terminal->bar_shown = false;
}

static void print_warning(void *context, const char *message) {
  terminal_clear(context);
  fprintf(stderr, "profconv: warning: %s\n", message);
}

static uint64_t milliseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((uint64_t)now.tv_sec * 1000) + ((uint64_t)now.tv_nsec / 1000000);
}

static int terminal_columns(void) {
  struct winsize size;
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

static void draw_progress(void *context, const char *stage, uint64_t done, uint64_t total) {
  struct terminal *terminal = context;
  if (done >= total) {
    terminal_clear(terminal);
    return;
  }
  uint64_t now = milliseconds_now();
  if (terminal->bar_shown && now - terminal->drawn_at < REDRAW_MILLISECONDS)
    return;
  terminal->bar_shown = true;
  terminal->drawn_at = now;

  char bar[BAR_WIDTH + 1] = {0};
  memset(bar, '-', BAR_WIDTH);
  memset(bar, '#', (size_t)((uint128)done * BAR_WIDTH / total));
  char line[2 * USUAL_COLUMNS];
  snprintf(line, sizeof line, "%s [%s] %" PRIu64 "/%" PRIu64, stage, bar, done, total);
  /* A line that wrapped could not be erased. */
  fprintf(stderr, ERASE_LINE "%.*s", terminal_columns() - 1, line);
}

struct reporter terminal_init(struct terminal *terminal) {
  const char *kind = getenv("TERM");
  *terminal = (struct terminal){.interactive = isatty(STDERR_FILENO)};
  bool can_erase = terminal->interactive && !(kind && strcmp(kind, "dumb") == 0);
  return (struct reporter){print_warning, can_erase ? draw_progress : NULL, terminal};
}
