/* Prints the source frames of the hexadecimal addresses on standard input.
 *
 *   cc symbolize.c $(pkg-config --cflags --libs profconv) -o symbolize
 *   echo 0x1139 | ./symbolize app */
#include <profconv.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH_SIZE = 1 << 16 };

static size_t read_batch(uint64_t *addresses) {
  size_t count = 0;
  for (char line[64]; count < BATCH_SIZE && fgets(line, sizeof line, stdin);)
    addresses[count++] = strtoull(line, NULL, 16);
  return count;
}

static void print_location(const struct profconv_location *location) {
  for (size_t i = 0; i < location->frame_count; i++) {
    const struct profconv_frame *frame = &location->frames[i];
    printf("%s\n%s:%" PRIu32 ":%" PRIu32 "\n", frame->function ? frame->function : "??",
           frame->file ? frame->file : "??", frame->line, frame->column);
  }
  putchar('\n');
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: symbolize BINARY < ADDRESSES\n", stderr);
    return EXIT_FAILURE;
  }
  static uint64_t addresses[BATCH_SIZE];
  static struct profconv_location locations[BATCH_SIZE];
  struct profconv_symbolizer_options options = {.size = sizeof options, .demangle = true};
  struct profconv_symbolizer *symbolizer;
  struct profconv_error *error = profconv_symbolizer_create(argv[1], &options, &symbolizer);
  for (size_t count; !error && (count = read_batch(addresses));) {
    error = profconv_symbolize(symbolizer, addresses, count, locations);
    for (size_t i = 0; !error && i < count; i++)
      print_location(&locations[i]);
  }
  profconv_symbolizer_destroy(symbolizer);
  if (!error)
    return EXIT_SUCCESS;
  fprintf(stderr, "symbolize: %s\n", profconv_error_message(error));
  profconv_error_destroy(error);
  return EXIT_FAILURE;
}
