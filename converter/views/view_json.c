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

json_t *json_stack(const struct code_table *code, const struct stack_names *names,
                   struct stack stack) {
  json_t *frames = json_array();
  struct frame_walk walk = frame_walk_start(names, stack);
  for (const struct named_frame *frame; (frame = frame_walk_next(&walk));) {
    enum location_state state = code->locations.items[walk.location].state;
    json_t *object = json_add_frame(json_object(), names, frame);
    json_object_set_new(object, "inlined", json_boolean(walk.current.count > 0));
    json_object_set_new(object, "state", json_string(location_state_key(state)));
    json_array_append_new(frames, object);
  }
  return frames;
}

json_t *json_program(const struct code_table *code, const struct stack_names *names) {
  for (size_t i = 0; i < code->modules.count; i++)
    if (code->modules.items[i].is_program && *code->modules.items[i].path)
      return json_text(base_name(names->module_paths[i]));
  return json_null();
}
