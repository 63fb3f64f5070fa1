/* A process that has LLVM's shared library loaded, and converts on several threads at once.
 * Usage: library_host BINARY PROFILE. Thread N writes the profile, N times over, to "out.N". */
#include <llvm-c/Core.h>
#include <profconv.h>

#include <pthread.h>
#include <stdio.h>

enum { THREAD_COUNT = 4 };

struct task {
  pthread_t thread;
  uint32_t weight;
  const char *binaries[2], *inputs[2];
  struct profconv_error *error;
};

static void *convert(void *argument) {
  struct task *task = argument;
  char output[32];
  char stats[32];
  snprintf(output, sizeof output, "out.%u", task->weight);
  snprintf(stats, sizeof stats, "stats.%u", task->weight);
  struct profconv_convert_options options = {.size = sizeof options,
                                             .inputs = task->inputs,
                                             .weights = &task->weight,
                                             .binaries = task->binaries,
                                             .output = output,
                                             .stats = stats,
                                             .memprof_version = 4,
                                             .full_schema = true};
  task->error = profconv_convert(&options);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  LLVMContextRef context = LLVMContextCreate();
  struct task tasks[THREAD_COUNT];
  for (uint32_t i = 0; i < THREAD_COUNT; i++) {
    tasks[i] = (struct task){.weight = i + 1, .binaries = {argv[1]}, .inputs = {argv[2]}};
    if (pthread_create(&tasks[i].thread, NULL, convert, &tasks[i]) != 0)
      return 2;
  }
  int status = 0;
  for (uint32_t i = 0; i < THREAD_COUNT; i++) {
    pthread_join(tasks[i].thread, NULL);
    if (tasks[i].error) {
      fprintf(stderr, "%s\n", profconv_error_message(tasks[i].error));
      status = 1;
    }
    profconv_error_destroy(tasks[i].error);
  }
  LLVMContextDispose(context);
  return status;
}
