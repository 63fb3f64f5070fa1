#include "formats/llvm_sample/outline.h"

#include <string.h>

struct sorted_item {
  uint64_t key; /* Then comes the name. */
  uint32_t name_rank, owner, item;
};

static int compare_items(const void *left, const void *right) {
  const struct sorted_item *a = left, *b = right;
  return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->name_rank, b->name_rank);
}

/* Takes `items` over. */
static struct sample_groups group_items(struct sorted_item *items, size_t count,
                                        size_t owner_count) {
  struct sample_groups groups = {memory_array(count, sizeof(uint32_t)),
                                 memory_zeroed(owner_count + 1, sizeof(uint32_t))};
  for (size_t i = 0; i < count; i++)
    groups.starts[items[i].owner]++;
  for (size_t i = 0; i < owner_count; i++)
    groups.starts[i + 1] += groups.starts[i];
  struct sorted_item *grouped = memory_array(count, sizeof *grouped);
  for (size_t i = count; i--;)
    grouped[--groups.starts[items[i].owner]] = items[i];
  for (size_t i = 0; i < owner_count; i++)
    sort_items(grouped + groups.starts[i], groups.starts[i + 1] - groups.starts[i], sizeof *grouped,
               compare_items);
  for (size_t i = 0; i < count; i++)
    groups.items[i] = grouped[i].item;
  free(grouped);
  free(items);
  return groups;
}

static int compare_names(const void *left, const void *right) {
  const struct bytes *a = left, *b = right;
  return strcmp((const char *)a->data, (const char *)b->data);
}

static void rank_names(struct sample_outline *outline) {
  const struct sample_profile *profile = outline->profile;
  size_t count = profile->names.keys.count;
  bool *used = memory_zeroed(count, sizeof *used);
  for (size_t i = 0; i < profile->nodes.count; i++)
    used[profile->nodes.items[i].name] = true;
  for (size_t i = 0; i < profile->targets.count; i++)
    used[profile->targets.items[i].name] = true;
  for (size_t i = 0; i < count; i++) {
    if (used[i])
      vec_push(&outline->names, profile->names.keys.items[i]);
  }
  free(used);
  vec_sort(&outline->names, compare_names);
  outline->name_ranks = memory_array(count, sizeof *outline->name_ranks);
  for (uint32_t rank = 0; rank < outline->names.count; rank++) {
    struct bytes name = outline->names.items[rank];
    outline->name_ranks[interner_find(&profile->names, name.data, name.size)] = rank;
  }
}

static uint64_t key_of_place(struct sample_place place) {
  return (uint64_t)place.offset << 32 | place.discriminator;
}

/* The top-level functions form one more group, after those of the nodes. */
static void order_nodes(struct sample_outline *outline) {
  uint32_t count = (uint32_t)outline->profile->nodes.count;
  struct sorted_item *items = memory_array(count, sizeof *items);
  for (uint32_t i = 0; i < count; i++) {
    const struct sample_node *node = &outline->profile->nodes.items[i];
    bool is_top = node->place.node == NO_INDEX;
    items[i] =
        (struct sorted_item){is_top ? ~node->total : key_of_place(node->place),
                             outline->name_ranks[node->name], is_top ? count : node->place.node, i};
  }
  struct sample_groups callees = group_items(items, count, (size_t)count + 1);
  outline->functions = sample_group_of(&callees, count);
  outline->callees = callees;
}

static void order_lines(struct sample_outline *outline) {
  const struct sample_profile *profile = outline->profile;
  struct sorted_item *items = memory_array(profile->lines.count, sizeof *items);
  for (uint32_t i = 0; i < profile->lines.count; i++) {
    struct sample_place place = profile->lines.items[i].place;
    items[i] = (struct sorted_item){key_of_place(place), 0, place.node, i};
  }
  outline->lines = group_items(items, profile->lines.count, profile->nodes.count);
}

static void order_targets(struct sample_outline *outline) {
  const struct sample_profile *profile = outline->profile;
  struct sorted_item *items = memory_array(profile->targets.count, sizeof *items);
  for (uint32_t i = 0; i < profile->targets.count; i++) {
    const struct sample_target *target = &profile->targets.items[i];
    items[i] =
        (struct sorted_item){~target->count, outline->name_ranks[target->name], target->line, i};
  }
  outline->targets = group_items(items, profile->targets.count, profile->lines.count);
}

void sample_outline_init(struct sample_outline *outline, const struct sample_profile *profile) {
  *outline = (struct sample_outline){.profile = profile};
  rank_names(outline);
  order_nodes(outline);
  order_lines(outline);
  order_targets(outline);
}

static void free_groups(struct sample_groups *groups) {
  free(groups->items);
  free(groups->starts);
}

void sample_outline_deinit(struct sample_outline *outline) {
  vec_deinit(&outline->names);
  free(outline->name_ranks);
  free_groups(&outline->callees);
  free_groups(&outline->lines);
  free_groups(&outline->targets);
}
