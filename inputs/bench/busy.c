/* Burns CPU time in inlined code, loops that get unrolled, recursion, indirect calls, a callback
 * from the C library and a signal handler.
 *
 *   busy ROUNDS
 */
#include <signal.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned sink;

static inline unsigned mix(unsigned value) {
  value ^= value >> 7;
  return value * 2654435761U;
}

static inline unsigned mix_twice(unsigned value) {
  return mix(mix(value) + 1);
}

NOINLINE static unsigned churn(unsigned value, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    value = mix_twice(value + i);
  return value;
}

NOINLINE static unsigned descend(unsigned value, unsigned depth) {
  unsigned below = depth ? descend(value + 1, depth - 1) : churn(value, 200);
  sink = below;
  return below ^ depth;
}

NOINLINE static unsigned twice(unsigned value) {
  return churn(value, 40) + 1;
}

NOINLINE static unsigned thrice(unsigned value) {
  return churn(value, 60) + 2;
}

static unsigned (*volatile const steps[])(unsigned) = {twice, thrice};

static int compare(const void *left, const void *right) {
  unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
  return (a > b) - (a < b);
}

NOINLINE static unsigned shuffle_and_sort(unsigned value) {
  unsigned items[16];
  for (unsigned i = 0; i < 16; i++)
    items[i] = value = mix(value + i);
  qsort(items, 16, sizeof *items, compare);
  return items[8];
}

static void on_signal(int number) {
  sink = churn((unsigned)number, 4000) + 1;
}

int main(int argc, char **argv) {
  unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
  signal(SIGUSR1, on_signal);
  unsigned value = 1;
  for (unsigned long round = 1; round <= rounds; round++) {
    value = descend(value, round % 5);
    value = steps[round % 3 == 0](value);
    value = shuffle_and_sort(value);
    if (round % 64 == 0)
      raise(SIGUSR1);
  }
  sink = value;
  return 0;
}
