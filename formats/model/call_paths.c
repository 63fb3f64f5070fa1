#include "formats/model/call_paths.h"

#include "formats/model/stack_sort.h"

enum { PREFETCH_DISTANCE = 4 };

struct source {
  const struct stack_profile *profile;
  const struct stack_names *names;
};

static size_t frame_count(const struct stack_names *names, struct stack stack) {
  size_t count = 0;
  for (uint32_t i = 0; i < stack.depth; i++)
    count += names->locations[stack.locations[i]].count;
  return count;
}

static struct path_walk walk_from_root(const struct source *source, uint32_t row) {
  const struct stack_names *names = source->names;
  struct path_walk walk = {
      .names = names, .root = NO_INDEX, .rest = source->profile->rows.items[row].stack};
  if (source->profile->label_is_root)
    walk.root = names->labels[row];
  /* Only the leaf can be a location without frames. */
  if (walk.rest.depth <= 1 && frame_count(names, walk.rest) == 0)
    walk.current = (struct named_location){&names->unknown, 1, NO_INDEX};
  return walk;
}

struct path_walk path_walk_start(const struct stack_profile *profile,
                                 const struct stack_names *names, uint32_t row, size_t skipped) {
  struct path_walk walk = walk_from_root(&(struct source){profile, names}, row);
  while (skipped > 0 && path_walk_next(&walk) != NO_INDEX) {
    uint32_t inlined = (uint32_t)MIN(skipped - 1, walk.current.count);
    walk.current.count -= inlined;
    skipped -= 1 + (size_t)inlined;
  }
  return walk;
}

/* Equal locations have equal names, which spares looking at most frames. */
static struct stack skip_equal_locations(struct path_walk *a, struct path_walk *b) {
  struct stack equal = {a->rest.locations, stack_shared_depth(a->rest, b->rest)};
  if (equal.depth > 0) {
    a->rest = (struct stack){a->rest.locations + equal.depth, a->rest.depth - equal.depth};
    b->rest = (struct stack){b->rest.locations + equal.depth, b->rest.depth - equal.depth};
  }
  return equal;
}

/* Orders two rows by their names, a prefix first. `shared` may be null. */
static int compare_rows(const struct source *source, uint32_t row_a, uint32_t row_b,
                        size_t *shared) {
  struct path_walk a = walk_from_root(source, row_a);
  struct path_walk b = walk_from_root(source, row_b);
  for (;;) {
    if (a.root == NO_INDEX && b.root == NO_INDEX && a.current.count == 0 && b.current.count == 0) {
      struct stack equal = skip_equal_locations(&a, &b);
      if (shared)
        *shared += frame_count(source->names, equal);
    }
    /* Adding one turns the end of a path into the lowest number. */
    uint32_t name_a = path_walk_next(&a) + 1;
    uint32_t name_b = path_walk_next(&b) + 1;
    if (name_a != name_b || name_a == 0)
      return COMPARE(name_a, name_b);
    if (shared)
      ++*shared;
  }
}

static int compare_paths(const void *first, const void *second, void *source) {
  const struct call_path *a = first;
  const struct call_path *b = second;
  int order = compare_rows(source, a->row, b->row, NULL);
  return order ? order : COMPARE(a->row, b->row);
}

void call_paths_sort(const struct stack_profile *profile, const struct stack_names *names,
                     call_path_list *paths) {
  struct source source = {profile, names};
  vec_reserve(paths, profile->rows.count);
  for (uint32_t row = 0; row < profile->rows.count; row++) {
    struct path_walk walk = walk_from_root(&source, row);
    size_t length = frame_count(names, walk.rest) + walk.current.count + (walk.root != NO_INDEX);
    vec_push(paths, (struct call_path){.row = row, .length = length});
  }
  qsort_r(paths->items, paths->count, sizeof *paths->items, compare_paths, &source);
  for (size_t i = 1; i < paths->count; i++) {
    size_t ahead = MIN(i + PREFETCH_DISTANCE, paths->count - 1);
    stack_prefetch(profile->rows.items[paths->items[ahead].row].stack);
    compare_rows(&source, paths->items[i - 1].row, paths->items[i].row, &paths->items[i].shared);
  }
}
