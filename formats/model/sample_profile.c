#include "formats/model/sample_profile.h"

uint32_t sample_profile_node(struct sample_profile *profile, struct sample_place place,
                             uint32_t name) {
  uint32_t key[] = {place.node, place.offset, place.discriminator, name};
  uint32_t number = interner_add(&profile->node_keys, key, sizeof key);
  if (number == profile->nodes.count)
    vec_push(&profile->nodes, (struct sample_node){.place = place, .name = name});
  return number;
}

uint32_t sample_profile_line(struct sample_profile *profile, struct sample_place place) {
  uint32_t number = interner_add(&profile->line_keys, &place, sizeof place);
  if (number == profile->lines.count)
    vec_push(&profile->lines, (struct sample_line){.place = place});
  return number;
}

uint32_t sample_profile_target(struct sample_profile *profile, uint32_t line, uint32_t name) {
  uint32_t key[] = {line, name};
  uint32_t number = interner_add(&profile->target_keys, key, sizeof key);
  if (number == profile->targets.count)
    vec_push(&profile->targets, (struct sample_target){.line = line, .name = name});
  return number;
}

static uint32_t adopt_name(struct sample_profile *into, const struct sample_profile *from,
                           uint32_t name) {
  struct bytes text = from->names.keys.items[name];
  return interner_add(&into->names, text.data, text.size);
}

static struct sample_place moved_place(struct sample_place place, const uint32_t *new_nodes) {
  if (place.node != NO_INDEX)
    place.node = new_nodes[place.node];
  return place;
}

static void add_to(uint64_t *sum, uint64_t count) {
  *sum = add_saturating(*sum, count);
}

static void add_counts(struct sample_profile *into, const struct sample_profile *from) {
  uint32_t *new_nodes = memory_array(from->nodes.count, sizeof *new_nodes);
  uint32_t *new_lines = memory_array(from->lines.count, sizeof *new_lines);
  for (size_t i = 0; i < from->nodes.count; i++) {
    const struct sample_node *node = &from->nodes.items[i];
    new_nodes[i] = sample_profile_node(into, moved_place(node->place, new_nodes),
                                       adopt_name(into, from, node->name));
    add_to(&into->nodes.items[new_nodes[i]].total, node->total);
    add_to(&into->nodes.items[new_nodes[i]].head, node->head);
  }
  for (size_t i = 0; i < from->lines.count; i++) {
    new_lines[i] = sample_profile_line(into, moved_place(from->lines.items[i].place, new_nodes));
    add_to(&into->lines.items[new_lines[i]].count, from->lines.items[i].count);
  }
  for (size_t i = 0; i < from->targets.count; i++) {
    const struct sample_target *target = &from->targets.items[i];
    uint32_t number =
        sample_profile_target(into, new_lines[target->line], adopt_name(into, from, target->name));
    add_to(&into->targets.items[number].count, target->count);
  }
  into->has_flow_sensitive_discriminators |= from->has_flow_sensitive_discriminators;
  free(new_nodes);
  free(new_lines);
}

void sample_profile_absorb(struct sample_profile *into, struct sample_profile *from) {
  if (into->nodes.count) {
    add_counts(into, from);
    sample_profile_deinit(from);
  } else {
    sample_profile_deinit(into);
    *into = *from;
  }
  *from = (struct sample_profile){0};
}

void sample_profile_deinit(struct sample_profile *profile) {
  vec_deinit(&profile->nodes);
  vec_deinit(&profile->lines);
  vec_deinit(&profile->targets);
  interner_deinit(&profile->names);
  interner_deinit(&profile->node_keys);
  interner_deinit(&profile->line_keys);
  interner_deinit(&profile->target_keys);
}
