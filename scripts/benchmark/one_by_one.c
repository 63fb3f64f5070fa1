/* one_by_one COMMAND...: gives a symbolizer each line of standard input, and waits for the blank
 * line that ends its answer before giving the next, as pprof and the sanitizers do. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int questions[2];
  int answers[2];
  if (argc < 2 || pipe2(questions, O_CLOEXEC) || pipe2(answers, O_CLOEXEC))
    return 2;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, questions[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, answers[1], STDOUT_FILENO);
  pid_t child;
  if (posix_spawnp(&child, argv[1], &actions, NULL, argv + 1, environ))
    return 127;
  close(answers[1]);

  FILE *from_child = fdopen(answers[0], "r");
  static char line[1 << 20];
  while (fgets(line, sizeof line, stdin)) {
    if (write(questions[1], line, strlen(line)) < 0)
      return 2;
    do {
      if (!fgets(line, sizeof line, from_child))
        return 2;
    } while (line[0] != '\n');
  }
  close(questions[1]);
  int status;
  return waitpid(child, &status, 0) != child || status != 0;
}
