#include "formats/model/code_table.h"

#include <string.h>

/* Keys of locations are lists of 64-bit words that start with one of these. */
enum key_kind { KEY_ADDRESS, KEY_CHAIN, KEY_OWNER };

static const struct {
  const char *key, *text;
} state_names[LOCATION_STATE_COUNT] = {
    [LOCATION_PENDING] = {"pending", "not symbolized"},
    [LOCATION_RESOLVED] = {"resolved", "resolved"},
    [LOCATION_RUNTIME] = {"runtime", "in the profiler's runtime"},
    [LOCATION_UNMAPPED] = {"unmapped", "outside every module"},
    [LOCATION_NO_BINARY] = {"no_binary", "in a module whose binary was not given"},
    [LOCATION_NO_DEBUG_INFO] = {"no_debug_info", "without debug info"},
    [LOCATION_INCOMPLETE] = {"incomplete_debug_info", "with incomplete debug info"},
};

const char *location_state_key(enum location_state state) {
  return state_names[state].key;
}

const char *location_state_text(enum location_state state) {
  return state_names[state].text;
}

uint32_t code_table_module(struct code_table *code, const struct build_id *build_id,
                           const char *path) {
  size_t length = strlen(path);
  uint8_t *key = memory_array(sizeof *build_id + length + 1, 1);
  memcpy(key, build_id, sizeof *build_id);
  memcpy(key + sizeof *build_id, path, length + 1);
  uint32_t number = interner_add(&code->module_keys, key, sizeof *build_id + length);
  free(key);
  if (number == code->modules.count)
    vec_push(&code->modules,
             (struct module){.build_id = *build_id, .path = interner_string(&code->strings, path)});
  return number;
}

static uint32_t add_location(struct code_table *code, const uint64_t *key, size_t words,
                             struct location location) {
  uint32_t number = interner_add(&code->location_keys, key, words * sizeof *key);
  if (number == code->locations.count)
    vec_push(&code->locations, location);
  return number;
}

uint32_t code_table_address(struct code_table *code, uint32_t module, uint64_t addr) {
  uint64_t key[] = {KEY_ADDRESS | (uint64_t)module << 32, addr};
  enum location_state state = module == NO_INDEX ? LOCATION_UNMAPPED : LOCATION_PENDING;
  return add_location(code, key, COUNT_OF(key),
                      (struct location){.addr = addr, .module = module, .state = state});
}

uint32_t code_table_owner(struct code_table *code, uint64_t guid) {
  uint64_t key[] = {KEY_OWNER, guid};
  return add_location(
      code, key, COUNT_OF(key),
      (struct location){.addr = guid, .module = NO_INDEX, .state = LOCATION_RESOLVED});
}

struct frame *code_table_new_frames(struct code_table *code, uint32_t location, uint32_t count) {
  struct frame *frames = arena_array(&code->arena, count, sizeof *frames);
  code->locations.items[location].frames = frames;
  code->locations.items[location].frame_count = count;
  return frames;
}

uint32_t code_table_chain(struct code_table *code, const struct frame *frames, uint32_t count) {
  code->key.count = 0;
  vec_push(&code->key, KEY_CHAIN);
  for (const struct frame *frame = frames; frame < frames + count; frame++) {
    vec_push(&code->key, frame->guid);
    vec_push(&code->key, frame_position(frame));
  }
  size_t known = code->locations.count;
  uint32_t number = add_location(code, code->key.items, code->key.count,
                                 (struct location){.module = NO_INDEX, .state = LOCATION_RESOLVED});
  if (number == known)
    memcpy(code_table_new_frames(code, number, count), frames, count * sizeof *frames);
  return number;
}

void code_table_deinit(struct code_table *code) {
  vec_deinit(&code->modules);
  vec_deinit(&code->locations);
  vec_deinit(&code->key);
  interner_deinit(&code->module_keys);
  interner_deinit(&code->location_keys);
  interner_deinit(&code->strings);
  arena_deinit(&code->arena);
}
