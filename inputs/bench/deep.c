/* Allocates from COUNT random call stacks, each DEPTH calls deep.
 * Usage: deep DEPTH COUNT. For scripts/bench. */
#include <stdlib.h>

static void *volatile block;

/* `nomerge` keeps the two calls at two addresses. */
__attribute__((noinline, nomerge)) static void descend(long depth) {
  if (depth == 0) {
    block = malloc(64);
    free(block);
    return;
  }
  if (random() % 2)
    descend(depth - 1);
  if (!block)
    descend(depth - 1);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
    block = NULL;
    descend(strtol(argv[1], NULL, 10));
  }
}
