/* The parts that the JSON of reports and diffs have in common. docs/views.md describes them. */
#pragma once

#include "converter/json_values.h"
#include "converter/stats.h"
#include "formats/model/stack_names.h"

/* Each of these adds members to `object`, and returns it. */
json_t *json_add_frame(json_t *object, const struct stack_names *names,
                       const struct named_frame *frame);
json_t *json_add_tally(json_t *object, const struct tally *tally);

/* Stacks hold millions of frames but few distinct ones, so their arrays share the objects. Set the
 * first two fields. */
struct json_stacks {
  const struct code_table *code;
  const struct stack_names *names;
  json_t **locations; /* An array of frames for each; null until needed. */
};

/* An array of frames, from the leaf up. */
json_t *json_stack(struct json_stacks *stacks, struct stack stack);
void json_stacks_deinit(struct json_stacks *stacks);

/* The base name of the first main program whose path is known, or null. */
json_t *json_program(const struct code_table *code, const struct stack_names *names);
