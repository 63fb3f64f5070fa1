#include "formats/html/flame.h"

#include "formats/model/call_paths.h"

/* A run of nodes without a branch, which therefore weigh the same. There are at most two for each
 * path, where the nodes may be a hundred. */
struct limb {
  size_t first_path;
  size_t top, bottom; /* Its nodes are those at depths from `top` up to but without `bottom`. */
  uint64_t weight;
};

typedef VEC(struct limb) limb_list;

static void find_limbs(const struct stack_profile *profile, const call_path_list *paths,
                       limb_list *limbs) {
  limb_list open = {0}; /* Those that the current path runs through. */
  vec_push(&open, (struct limb){0});
  for (size_t i = 0; i <= paths->count; i++) {
    size_t shared = i < paths->count ? MIN(paths->items[i].shared, FLAME_MAX_DEPTH) : 0;
    while (open.items[open.count - 1].bottom > shared) {
      struct limb *last = &open.items[open.count - 1];
      struct limb closed = *last;
      if (last->top < shared) { /* The next path branches off inside it. */
        closed.top = last->bottom = shared;
      } else {
        last[-1].weight = add_saturating(last[-1].weight, closed.weight);
        open.count--;
      }
      vec_push(limbs, closed);
    }
    if (i == paths->count)
      break;
    size_t length = MIN(paths->items[i].length, FLAME_MAX_DEPTH);
    if (length > shared)
      vec_push(&open, (struct limb){.first_path = i, .top = shared, .bottom = length});
    struct limb *last = &open.items[open.count - 1];
    last->weight = add_saturating(last->weight, stack_profile_weight(profile, paths->items[i].row));
  }
  vec_deinit(&open);
}

static size_t count_nodes(const limb_list *limbs, uint64_t least_weight) {
  size_t count = 0;
  for (size_t i = 0; i < limbs->count; i++)
    if (limbs->items[i].weight >= least_weight)
      count += limbs->items[i].bottom - limbs->items[i].top;
  return count;
}

static uint64_t choose_least_weight(const limb_list *limbs, size_t budget) {
  if (count_nodes(limbs, 0) <= budget)
    return 0;
  uint64_t least = 1;
  while (least <= UINT64_MAX / 2 && count_nodes(limbs, least) > budget)
    least *= 2;
  return least;
}

static uint32_t add_node(struct flame *flame, uint32_t parent, uint32_t name) {
  vec_push(&flame->nodes, (struct flame_node){parent, name});
  return (uint32_t)flame->nodes.count - 1;
}

/* `reach[i]` is the depth of the last kept node that path i is the first to run through. */
static void add_nodes(struct flame *flame, const struct stack_profile *profile,
                      const struct stack_names *names, const call_path_list *paths,
                      const size_t *reach) {
  struct level {
    uint32_t node, folded_child;
  } levels[FLAME_MAX_DEPTH + 1];
  levels[0] = (struct level){add_node(flame, NO_INDEX, NO_INDEX), NO_INDEX};
  size_t depth = 0;
  for (size_t i = 0; i < paths->count; i++) {
    struct call_path path = paths->items[i];
    depth = MIN(depth, path.shared);
    if (depth < reach[i]) {
      struct path_walk walk = path_walk_start(profile, names, path.row, depth);
      for (; depth < reach[i]; depth++)
        levels[depth + 1] =
            (struct level){add_node(flame, levels[depth].node, path_walk_next(&walk)), NO_INDEX};
    }
    struct level *last = &levels[depth];
    if (depth < path.length && last->folded_child == NO_INDEX)
      last->folded_child = add_node(flame, last->node, NO_INDEX);
    flame->row_nodes[path.row] = depth < path.length ? last->folded_child : last->node;
  }
}

void flame_init(struct flame *flame, const struct stack_profile *profile,
                const struct stack_names *names, size_t budget, unsigned threads) {
  call_path_list paths = {0};
  call_paths_sort(profile, names, threads, &paths);
  limb_list limbs = {0};
  find_limbs(profile, &paths, &limbs);
  *flame = (struct flame){.row_nodes = memory_array(paths.count, sizeof *flame->row_nodes),
                          .least_weight = choose_least_weight(&limbs, budget)};

  size_t *reach = memory_zeroed(paths.count, sizeof *reach);
  for (size_t i = 0; i < limbs.count; i++) {
    const struct limb *limb = &limbs.items[i];
    if (limb->weight >= flame->least_weight)
      reach[limb->first_path] = MAX(reach[limb->first_path], limb->bottom);
  }
  add_nodes(flame, profile, names, &paths, reach);
  free(reach);
  vec_deinit(&limbs);
  vec_deinit(&paths);
}

void flame_deinit(struct flame *flame) {
  vec_deinit(&flame->nodes);
  free(flame->row_nodes);
}
