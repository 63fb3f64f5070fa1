#include "converter/inputs.h"

#include "converter/argument_files.h"
#include "converter/folder_scan.h"

#include <string.h>
#include <sys/stat.h>

void input_search_deinit(struct input_search *search) {
  vec_deinit(&search->side_outputs);
  vec_deinit(&search->consulted);
}

static struct error *take_standard_input(struct input_search *search) {
  if (search->standard_input_taken)
    return error_create("standard input is named twice, but can be read only once");
  search->standard_input_taken = true;
  return NULL;
}

struct error *input_search_add(struct input_search *search, const char *path, uint32_t weight) {
  if (!*path)
    return error_create("the name of an input is empty");
  bool is_standard_input = strcmp(path, "-") == 0;
  struct stat status;
  if (!is_standard_input && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
    return folder_scan(search, path, weight);
  vec_push(&search->job->inputs, (struct job_input){path, weight});
  return is_standard_input ? take_standard_input(search) : NULL;
}

struct error *input_search_add_weighted(struct input_search *search, const char *entry) {
  struct job_input input;
  struct error *err = weighted_input_parse(search->arena, entry, &input);
  return err ? err : input_search_add(search, input.path, input.weight);
}

struct error *input_search_add_list(struct input_search *search, const char *path) {
  struct bytes text;
  struct error *err = strcmp(path, "-") == 0 ? take_standard_input(search) : NULL;
  if (!err)
    err = argument_file_read(search->arena, path, &text);
  if (err)
    return err;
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
