#include "converter/views/view_json.h"

#include "converter/views/naming.h"

json_t *json_add_frame(json_t *object, const struct stack_names *names,
                       const struct named_frame *frame) {
  const struct display_name *name = &names->list.items[frame->name];
  json_object_set_new(object, "function", json_text(name->full));
  json_object_set_new(object, "brief", json_text(name->brief));
  json_object_set_new(object, "file", json_text(stack_names_file(names, frame->file)));
  json_object_set_new(object, "line", json_count(frame->line));
  json_object_set_new(object, "column", json_count(frame->column));
  json_object_set_new(object, "line_offset", json_count(frame->line_offset));
  return object;
}

json_t *json_add_tally(json_t *object, const struct tally *tally) {
  json_object_set_new(object, "bytes", json_count(tally->bytes));
  json_object_set_new(object, "allocations", json_count(tally->allocations));
  json_object_set_new(object, "contexts", json_count(tally->contexts));
  return object;
}

static json_t *location_json(const struct json_stacks *stacks, uint32_t location) {
  const char *state = location_state_key(stacks->code->locations.items[location].state);
  struct named_location named = stacks->names->locations[location];
  json_t *frames = json_array();
  for (uint32_t i = 0; i < named.count; i++) {
    json_t *object = json_add_frame(json_object(), stacks->names, &named.frames[i]);
    json_object_set_new(object, "inlined", json_boolean(i + 1 < named.count));
    json_object_set_new(object, "state", json_string(state));
    json_array_append_new(frames, object);
  }
  return frames;
}

json_t *json_stack(struct json_stacks *stacks, struct stack stack) {
  if (!stacks->locations)
    stacks->locations = (json_t **)memory_zeroed(stacks->code->locations.count, sizeof(json_t *));
  json_t *frames = json_array();
  for (uint32_t i = stack.depth; i-- > 0;) {
    json_t **known = &stacks->locations[stack.locations[i]];
    if (!*known)
      *known = location_json(stacks, stack.locations[i]);
    json_array_extend(frames, *known);
  }
  return frames;
}

void json_stacks_deinit(struct json_stacks *stacks) {
  for (size_t i = 0; stacks->locations && i < stacks->code->locations.count; i++)
    json_decref(stacks->locations[i]);
  free((void *)stacks->locations);
}

json_t *json_program(const struct code_table *code, const struct stack_names *names) {
  for (size_t i = 0; i < code->modules.count; i++)
    if (code->modules.items[i].is_program && *code->modules.items[i].path)
      return json_text(base_name(names->module_paths[i]));
  return json_null();
}
