#include "converter/inputs.h"

#include "converter/argument_files.h"
#include "converter/folder_scan.h"

#include <string.h>
#include <sys/stat.h>

void input_search_deinit(struct input_search *search) {
  vec_deinit(&search->side_outputs);
  vec_deinit(&search->consulted);
}

static struct error *add_standard_input(struct job *job, uint32_t weight) {
  for (size_t i = 0; i < job->inputs.count; i++)
    if (strcmp(job->inputs.items[i].path, "-") == 0)
      return error_create("standard input is named twice, but can be read only once");
  vec_push(&job->inputs, (struct job_input){"-", weight});
  return NULL;
}

struct error *input_search_add(struct input_search *search, const char *path, uint32_t weight) {
  if (!*path)
    return error_create("the name of an input is empty");
  if (strcmp(path, "-") == 0)
    return add_standard_input(search->job, weight);
  struct stat status;
  if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
    return folder_scan(search, path, weight);
  vec_push(&search->job->inputs, (struct job_input){path, weight});
  return NULL;
}

struct error *input_search_add_weighted(struct input_search *search, const char *entry) {
  struct job_input input;
  struct error *err = weighted_input_parse(search->arena, entry, &input);
  return err ? err : input_search_add(search, input.path, input.weight);
}

struct error *input_search_add_list(struct input_search *search, const char *path) {
  struct bytes text;
  struct error *err = argument_file_read(search->arena, path, &text);
  if (err)
    return err;
  if (strcmp(path, "-") != 0)
    vec_push(&search->consulted, path);

  input_list entries = {0};
  err = error_wrap(input_list_parse(search->arena, text, &entries), "%s", path);
  for (size_t i = 0; !err && i < entries.count; i++)
    err = input_search_add(search, entries.items[i].path, entries.items[i].weight);
  vec_deinit(&entries);
  return err;
}

struct error *job_add_input(struct job *job, struct arena *arena, const char *path,
                            uint32_t weight) {
  struct input_search search = {.job = job, .arena = arena};
  struct error *err = input_search_add(&search, path, weight);
  input_search_deinit(&search);
  return err;
}
