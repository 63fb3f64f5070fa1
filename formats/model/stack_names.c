#include "formats/model/stack_names.h"

#include <string.h>

void stack_names_deinit(struct stack_names *names) {
  vec_deinit(&names->list);
  interner_deinit(&names->files);
  arena_deinit(&names->arena);
}

int named_frame_compare(const struct stack_names *names, const struct named_frame *a,
                        const struct named_frame *b) {
  if (a->name != b->name)
    return COMPARE(a->name, b->name);
  if (a->file != b->file && a->file != NO_INDEX && b->file != NO_INDEX)
    return strcmp(stack_names_file(names, a->file), stack_names_file(names, b->file));
  if (a->file != b->file)
    return COMPARE(a->file, b->file);
  if (a->line != b->line)
    return COMPARE(a->line, b->line);
  if (a->line_offset != b->line_offset)
    return COMPARE(a->line_offset, b->line_offset);
  return COMPARE(a->column, b->column);
}
