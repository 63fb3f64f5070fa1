/* The program: expands response files, picks the command and prints its error. */
#include "converter/argument_files.h"
#include "converter/cli/help.h"
#include "converter/cli/signals.h"
#include "converter/cli/suggest.h"
#include "formats/base/parallel.h"

#include <fcntl.h>
#include <unistd.h>

const struct command *const cli_commands[] = {
    &convert_command, &show_command, &report_command, &diff_command, &symbolize_command,
    &help_command,    NULL,
};

/* Does not change once a command runs. */
static struct expanded_arguments arguments;

const string_list *cli_response_files(void) {
  return &arguments.files;
}

struct error *cli_find_command(const char *name, const struct command **found) {
  struct suggestion suggestion = {.typed = name, .typed_size = strlen(name)};
  for (const struct command *const *each = cli_commands; *each; each++) {
    *found = *each;
    if (strcmp((*each)->name, name) == 0 || ((*each)->alias && strcmp((*each)->alias, name) == 0))
      return NULL;
    suggestion_offer(&suggestion, (*each)->name);
    suggestion_offer(&suggestion, (*each)->alias);
  }
  if (suggestion.best)
    return error_create("unknown command '%s'; did you mean '%s'?", name, suggestion.best);
  return error_create("unknown command '%s'; a command such as 'convert' comes first, and "
                      "'profconv --help' lists them",
                      name);
}

static struct error *run(size_t count, const char **words) {
  if (count == 0)
    return error_create("no command was given; 'profconv --help' lists them");
  const char *bare = words[0] + strspn(words[0], "-");
  if (strcmp(bare, "version") == 0)
    return version_print();
  bool asks_for_help = strcmp(bare, "help") == 0 || strcmp(words[0], "-h") == 0;
  const struct command *command = &help_command;
  struct error *err = asks_for_help ? NULL : cli_find_command(words[0], &command);
  return err ? err : command->run((int)count, (char **)words);
}

/* Otherwise a file that we open would take its number, and get what is printed there. The stand-in
 * is opened the wrong way round, so that using it still fails. */
static void occupy_closed_standard_streams(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0)
      (void)open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
  occupy_closed_standard_streams();
  signals_report_as_errors();
  memory_tune_process();
  struct parallel_team *team = parallel_team_create();
  struct error *err = NULL;
  for (int i = 1; !err && i < argc; i++)
    err = expanded_arguments_add(&arguments, argv[i]);
  vec_push(&arguments.words, NULL);
  if (!err)
    err = run(arguments.words.count - 1, arguments.words.items);
  expanded_arguments_deinit(&arguments);
  parallel_team_destroy(team);
  return exit_status_of(err);
}
