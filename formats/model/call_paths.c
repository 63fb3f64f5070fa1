#include "formats/model/call_paths.h"

#include "formats/base/keyed.h"
#include "formats/base/parallel.h"
#include "formats/model/stack_sort.h"

/* The stacks of this many rows fit the cache of a core. */
enum { ROWS_PER_BUCKET = 1024, PREFETCH_DISTANCE = 4 };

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

/* A sample sort. A plain one would fetch each stack from memory again for most comparisons. */
struct sorting {
  struct source source;
  call_path_list splitters; /* Sorted. Bucket n holds the paths that n of them come before. */
  struct keyed *places;     /* Each row with its bucket. */
  struct call_path *paths;
};

static void choose_splitters(struct sorting *sorting, size_t row_count) {
  for (uint64_t i = 1; i <= row_count / ROWS_PER_BUCKET; i++) {
    uint64_t scattered = (i * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    vec_push(&sorting->splitters,
             (struct call_path){.row = (uint32_t)(scattered * row_count >> 32)});
  }
  if (sorting->splitters.count)
    qsort_r(sorting->splitters.items, sorting->splitters.count, sizeof(struct call_path),
            compare_paths, &sorting->source);
}

static void find_buckets(void *context, size_t task, unsigned worker) {
  (void)worker;
  struct sorting *sorting = context;
  const struct stack_row *rows = sorting->source.profile->rows.items;
  size_t end = MIN((task + 1) * ROWS_PER_BUCKET, sorting->source.profile->rows.count);
  for (size_t row = task * ROWS_PER_BUCKET; row < end; row++) {
    stack_prefetch(rows[MIN(row + PREFETCH_DISTANCE, end - 1)].stack);
    struct call_path path = {.row = (uint32_t)row};
    size_t low = 0;
    for (size_t high = sorting->splitters.count; low < high;) {
      size_t middle = (low + high) / 2;
      if (compare_paths(&sorting->splitters.items[middle], &path, &sorting->source) < 0)
        low = middle + 1;
      else
        high = middle;
    }
    sorting->places[row] = (struct keyed){low, row};
  }
}

static size_t bucket_start(const struct sorting *sorting, size_t bucket) {
  size_t row_count = sorting->source.profile->rows.count;
  return bucket ? keyed_count_up_to(sorting->places, row_count, bucket - 1) : 0;
}

static void sort_bucket(void *context, size_t bucket, unsigned worker) {
  (void)worker;
  struct sorting *sorting = context;
  struct source *source = &sorting->source;
  struct call_path *paths = sorting->paths;
  size_t start = bucket_start(sorting, bucket);
  size_t end = bucket_start(sorting, bucket + 1);
  if (start == end)
    return;
  for (size_t i = start; i < end; i++) {
    size_t ahead = sorting->places[MIN(i + PREFETCH_DISTANCE, end - 1)].value;
    stack_prefetch(source->profile->rows.items[ahead].stack);
    uint32_t row = (uint32_t)sorting->places[i].value;
    struct path_walk walk = walk_from_root(source, row);
    size_t length =
        frame_count(source->names, walk.rest) + walk.current.count + (walk.root != NO_INDEX);
    paths[i] = (struct call_path){.row = row, .length = length};
  }
  qsort_r(paths + start, end - start, sizeof *paths, compare_paths, source);
  /* The path before the first is the splitter, which ends the bucket before. */
  if (bucket)
    compare_rows(source, sorting->splitters.items[bucket - 1].row, paths[start].row,
                 &paths[start].shared);
  for (size_t i = start + 1; i < end; i++)
    compare_rows(source, paths[i - 1].row, paths[i].row, &paths[i].shared);
}

void call_paths_sort(const struct stack_profile *profile, const struct stack_names *names,
                     unsigned threads, call_path_list *paths) {
  size_t count = profile->rows.count;
  if (!count)
    return;
  struct sorting sorting = {.source = {profile, names},
                            .places = memory_array(count, sizeof(struct keyed)),
                            .paths = vec_extend(paths, count)};
  choose_splitters(&sorting, count);
  parallel_for(threads, howmany(count, ROWS_PER_BUCKET), find_buckets, &sorting);
  keyed_sort(sorting.places, count);
  parallel_for(threads, sorting.splitters.count + 1, sort_bucket, &sorting);
  free(sorting.places);
  vec_deinit(&sorting.splitters);
}
