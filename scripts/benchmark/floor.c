/* floor SIZE OUTPUT INPUT...: reads the inputs and writes SIZE bytes, on one thread. No converter
 * can do its job with less. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static char buffer[256 << 10];

static int fail(const char *path) {
  perror(path);
  return 1;
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  for (int i = 3; i < argc; i++) {
    int input = open(argv[i], O_RDONLY);
    ssize_t size = input < 0 ? -1 : 1;
    while (size > 0)
      size = read(input, buffer, sizeof buffer);
    if (size < 0 || close(input))
      return fail(argv[i]);
  }
  int output = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (output < 0)
    return fail(argv[2]);
  for (size_t left = strtoull(argv[1], NULL, 10); left;) {
    ssize_t size = write(output, buffer, MIN(left, sizeof buffer));
    if (size < 0)
      return fail(argv[2]);
    left -= (size_t)size;
  }
  return close(output) ? fail(argv[2]) : 0;
}
