/* Converts the profiles of one program, and goes on past the broken ones.
 *
 *   cc convert.c $(pkg-config --cflags --libs profconv) -o convert
 *   ./convert app.profdata app memprof.profraw.* */
#include <profconv.h>

#include <stdio.h>
#include <stdlib.h>

static void print_message(void *context, const char *message) {
  fprintf(context, "convert: %s\n", message);
}

int main(int argc, char **argv) {
  if (argc < 4) {
    fputs("usage: convert OUTPUT BINARY PROFILE...\n", stderr);
    return EXIT_FAILURE;
  }
  const char *binaries[] = {argv[2], NULL};
  struct profconv_convert_options options = {
      .size = sizeof options,
      .inputs = (const char *const *)argv + 3,
      .binaries = binaries,
      .output = argv[1],
      .skip_bad_inputs = true,
      .warn = print_message,
      .warn_context = stderr,
  };
  struct profconv_error *error = profconv_convert(&options);
  if (!error)
    return EXIT_SUCCESS;
  print_message(stderr, profconv_error_message(error));
  profconv_error_destroy(error);
  return EXIT_FAILURE;
}
