/* A user's regular expression, matched once against each name and each file. */
#pragma once

#include "formats/base/error.h"
#include "formats/model/stack_names.h"

/* All zeros matches no frame. */
struct frame_filter {
  bool *names, *files, *locations;
};

/* `pattern` is a POSIX extended one. Errors name `option`. Deinitialize after a failure too. */
MUST_USE struct error *frame_filter_init(struct frame_filter *filter, const char *option,
                                         const char *pattern, const struct code_table *code,
                                         const struct stack_names *names);
void frame_filter_deinit(struct frame_filter *filter);

/* Whether the pattern is found in the frame's full or brief name, or in its file's path. */
bool frame_filter_matches(const struct frame_filter *filter, const struct named_frame *frame);

/* Whether some frame of the stack matches. */
bool frame_filter_matches_stack(const struct frame_filter *filter, struct stack stack);

/* Sets `*selected` to the rows that pass through a frame, or have a label, that `focus` matches;
 * to all rows if that is null. The caller frees the flags, after a failure too. */
MUST_USE struct error *focus_rows(const char *focus, const struct stack_profile *profile,
                                  const struct stack_names *names, bool **selected);
