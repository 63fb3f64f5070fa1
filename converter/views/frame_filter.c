#include "converter/views/frame_filter.h"

#include <regex.h>

static bool found_in(const regex_t *regex, const char *text) {
  return regexec(regex, text, 0, NULL, 0) == 0;
}

struct error *frame_filter_init(struct frame_filter *filter, const char *option,
                                const char *pattern, const struct code_table *code,
                                const struct stack_names *names) {
  *filter = (struct frame_filter){0};
  regex_t regex;
  int status = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
  if (status != 0) {
    char reason[128];
    regerror(status, &regex, reason, sizeof reason);
    return error_create("%s: '%s' is not a regular expression: %s; put a backslash before "
                        "brackets and other signs that stand for themselves",
                        option, pattern, reason);
  }
  filter->names = memory_array(names->list.count, sizeof(bool));
  for (size_t i = 0; i < names->list.count; i++) {
    const struct display_name *name = &names->list.items[i];
    filter->names[i] = found_in(&regex, name->full) ||
                       (name->brief != name->full && found_in(&regex, name->brief));
  }
  filter->files = memory_array(names->files.keys.count, sizeof(bool));
  for (uint32_t i = 0; i < names->files.keys.count; i++)
    filter->files[i] = found_in(&regex, stack_names_file(names, i));
  regfree(&regex);

  filter->locations = memory_zeroed(code->locations.count, sizeof(bool));
  for (size_t i = 0; i < code->locations.count; i++)
    for (uint32_t j = 0; j < names->locations[i].count; j++)
      filter->locations[i] |= frame_filter_matches(filter, &names->locations[i].frames[j]);
  return NULL;
}

void frame_filter_deinit(struct frame_filter *filter) {
  free(filter->names);
  free(filter->files);
  free(filter->locations);
}

bool frame_filter_matches(const struct frame_filter *filter, const struct named_frame *frame) {
  return filter->names &&
         (filter->names[frame->name] || (frame->file != NO_INDEX && filter->files[frame->file]));
}

bool frame_filter_matches_stack(const struct frame_filter *filter, struct stack stack) {
  for (uint32_t i = 0; filter->locations && i < stack.depth; i++)
    if (filter->locations[stack.locations[i]])
      return true;
  return false;
}

struct error *focus_rows(const char *focus, const struct stack_profile *profile,
                         const struct stack_names *names, bool **selected) {
  *selected = memory_array(profile->rows.count, sizeof(bool));
  struct frame_filter filter = {0};
  struct error *err =
      focus ? frame_filter_init(&filter, "--focus", focus, profile->code, names) : NULL;
  for (size_t row = 0; !err && row < profile->rows.count; row++) {
    uint32_t label = profile->label_is_root ? names->labels[row] : NO_INDEX;
    (*selected)[row] = !focus || (label != NO_INDEX && filter.names[label]) ||
                       frame_filter_matches_stack(&filter, profile->rows.items[row].stack);
  }
  frame_filter_deinit(&filter);
  return err;
}
