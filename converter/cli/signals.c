#include "converter/cli/signals.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Everything up to the handler runs inside it, so it may not allocate, lock or use stdio. */

/* Reads a number of a maps line, and the character after it. */
static uintptr_t take_hex(const char **text) {
  static const char digits[] = "0123456789abcdef";
  uintptr_t value = 0;
  while (**text) {
    const char *digit = strchr(digits, **text);
    ++*text;
    if (!digit)
      break;
    value = (value * 16) + (uintptr_t)(digit - digits);
  }
  return value;
}

static bool read_line(int fd, char *line, size_t room) {
  size_t size = 0;
  for (char byte; read(fd, &byte, 1) == 1 && byte != '\n';)
    if (size + 1 < room)
      line[size++] = byte;
  line[size] = 0;
  return size > 0;
}

/* The path of the file that is mapped at `addr`, inside `line`; or null. */
static const char *mapped_path(uintptr_t addr, char *line, size_t room) {
  int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  while (maps >= 0 && read_line(maps, line, room)) {
    const char *rest = line;
    uintptr_t start = take_hex(&rest);
    uintptr_t end = take_hex(&rest);
    if (start <= addr && addr < end)
      return strchr(rest, '/');
  }
  return NULL;
}

static void report_bus_error(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  static atomic_flag reported = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&reported))
    for (;;)
      pause(); /* Another thread is about to end the process. */

  char line[PATH_MAX];
  char message[PATH_MAX + 256];
  const char *path = mapped_path((uintptr_t)info->si_addr, line, sizeof line);
  char *end = stpcpy(message, "profconv: error: ");
  end = stpcpy(end, path ? path : "an input");
  end = stpcpy(end, ": the file shrank or became unreadable while it was in use; "
                    "run again when nothing is writing to it\n");
  ssize_t written = write(STDERR_FILENO, message, (size_t)(end - message));
  (void)written;
  _exit(EXIT_FAILURE);
}

void signals_report_as_errors(void) {
  /* The write that would have raised one of these fails instead. */
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  struct sigaction action = {.sa_sigaction = report_bus_error, .sa_flags = SA_SIGINFO};
  sigaction(SIGBUS, &action, NULL);
}
