/* measure REPORT COMMAND...: runs a command, and writes its wall seconds, CPU seconds and peak
 * bytes to REPORT. Exits as the command did.
 *
 * A child's peak memory starts at its parent's, so Python cannot take this figure itself. */
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

static double seconds(struct timeval time) {
  return (double)time.tv_sec + ((double)time.tv_usec / 1e6);
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  double start = now();
  pid_t child;
  int failure = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
  if (failure) {
    fprintf(stderr, "%s: %s\n", argv[2], strerror(failure));
    return 127;
  }
  int status;
  struct rusage usage;
  if (wait4(child, &status, 0, &usage) < 0)
    return 2;
  double wall = now() - start;

  FILE *report = fopen(argv[1], "w");
  if (!report)
    return 2;
  fprintf(report, "%f %f %ld\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
          usage.ru_maxrss * 1024);
  if (fclose(report))
    return 2;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
