#include "formats/html/flame.h"

#include "formats/model/call_paths.h"
#include "unittests/test.h"

enum { NAMES = 3, LOCATIONS = 6, MAX_ROWS = 9000, DEPTH = 7, PATH_MAX_LENGTH = 2 * DEPTH };

/* Random stacks over so few names that different locations often spell the same path. */
struct sample {
  struct named_frame frames[LOCATIONS][2];
  struct named_location locations[LOCATIONS];
  uint32_t stacks[MAX_ROWS][DEPTH];
  struct stack_names names;
  struct stack_profile profile;
};

static void sample_init(struct sample *sample, uint64_t seed, size_t row_count) {
  *sample = (struct sample){.profile.measure_count = 1};
  sample->names.locations = sample->locations;
  for (uint32_t i = 0; i < LOCATIONS; i++) {
    sample->frames[i][0].name = (uint32_t)(test_random(&seed) % NAMES);
    sample->frames[i][1].name = (uint32_t)(test_random(&seed) % NAMES);
    sample->locations[i] = (struct named_location){sample->frames[i], 1 + (i % 2), NO_INDEX};
  }
  for (size_t row = 0; row < row_count; row++) {
    for (size_t i = 0; i < DEPTH; i++)
      sample->stacks[row][i] = (uint32_t)(test_random(&seed) % LOCATIONS);
    uint32_t depth = 1 + (uint32_t)(test_random(&seed) % DEPTH);
    vec_push(&sample->profile.rows, (struct stack_row){.stack = {sample->stacks[row], depth}});
    vec_push(&sample->profile.values, test_random(&seed) % 100);
  }
}

/* Paths are spelled as letters, from the root. */
static void spell_row(const struct sample *sample, size_t row, char *path) {
  struct stack stack = sample->profile.rows.items[row].stack;
  for (uint32_t i = 0; i < stack.depth; i++)
    for (uint32_t j = sample->locations[stack.locations[i]].count; j-- > 0;)
      *path++ = (char)('a' + sample->frames[stack.locations[i]][j].name);
  *path = 0;
}

static char *spell_node(const struct flame *flame, uint32_t node, char *path) {
  if (node != 0)
    path = spell_node(flame, flame->nodes.items[node].parent, path);
  if (flame->nodes.items[node].name != NO_INDEX)
    *path++ = (char)('a' + flame->nodes.items[node].name);
  *path = 0;
  return path;
}

static uint64_t weight_under(const struct sample *sample, const char *path, size_t length) {
  uint64_t weight = 0;
  for (size_t row = 0; row < sample->profile.rows.count; row++) {
    char other[PATH_MAX_LENGTH + 1];
    spell_row(sample, row, other);
    if (strncmp(path, other, length) == 0)
      weight += sample->profile.values.items[row];
  }
  return weight;
}

static void check_rows(const struct sample *sample, const struct flame *flame) {
  for (size_t row = 0; row < sample->profile.rows.count; row++) {
    char path[PATH_MAX_LENGTH + 1] = "";
    char kept[PATH_MAX_LENGTH + 1];
    spell_row(sample, row, path);
    size_t length = (size_t)(spell_node(flame, flame->row_nodes[row], kept) - kept);
    ck_assert_int_eq(strncmp(path, kept, length), 0);
    ck_assert(length == 0 || weight_under(sample, path, length) >= flame->least_weight);
    bool folded = flame->nodes.items[flame->row_nodes[row]].name == NO_INDEX;
    ck_assert_int_eq(folded, path[length] != 0);
    ck_assert(!folded || weight_under(sample, path, length + 1) < flame->least_weight);
  }
}

/* Also checks that no node has two children of one name. */
static size_t count_named_nodes(const struct flame *flame) {
  struct interner seen = {0};
  size_t count = 0;
  for (uint32_t i = 0; i < flame->nodes.count; i++) {
    ck_assert_uint_eq(interner_add(&seen, &flame->nodes.items[i], sizeof(struct flame_node)), i);
    count += flame->nodes.items[i].name != NO_INDEX;
  }
  interner_deinit(&seen);
  return count;
}

static void check_paths(const struct sample *sample, const call_path_list *paths) {
  bool seen[MAX_ROWS] = {0};
  char last[PATH_MAX_LENGTH + 1] = "";
  ck_assert_uint_eq(paths->count, sample->profile.rows.count);
  for (size_t i = 0; i < paths->count; i++) {
    struct call_path path = paths->items[i];
    char text[PATH_MAX_LENGTH + 1] = "";
    spell_row(sample, path.row, text);
    size_t shared = 0;
    while (text[shared] && text[shared] == last[shared])
      shared++;
    ck_assert(!seen[path.row] && strcmp(last, text) <= 0 && path.shared == shared &&
              path.length == strlen(text));
    seen[path.row] = true;
    memcpy(last, text, sizeof text);
  }
}

TEST(paths_are_sorted_and_know_what_they_share_across_buckets) {
  static const size_t row_counts[] = {0, 1, 1023, 1024, 2049, MAX_ROWS};
  struct sample sample;
  for (size_t i = 0; i < COUNT_OF(row_counts); i++) {
    sample_init(&sample, i + 1, row_counts[i]);
    call_path_list paths = {0};
    call_paths_sort(&sample.profile, &sample.names, 3, &paths);
    check_paths(&sample, &paths);
    vec_deinit(&paths);
    stack_profile_deinit(&sample.profile);
  }
}

TEST(a_flame_keeps_exactly_the_nodes_that_are_heavy_enough) {
  static const size_t budgets[] = {0, 10, 100, SIZE_MAX};
  struct sample sample;
  for (uint64_t seed = 1; seed <= 5; seed++) {
    sample_init(&sample, seed, 400);
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
      struct flame flame;
      flame_init(&flame, &sample.profile, &sample.names, budgets[i], 2);
      ck_assert_uint_le(count_named_nodes(&flame), budgets[i]);
      ck_assert(budgets[i] != SIZE_MAX || flame.least_weight == 0);
      check_rows(&sample, &flame);
      flame_deinit(&flame);
    }
    stack_profile_deinit(&sample.profile);
  }
}

TEST(a_flame_folds_what_lies_too_deep) {
  static const uint32_t locations[FLAME_MAX_DEPTH + 50];
  struct named_frame frame = {0};
  struct stack_names names = {.locations = &(struct named_location){&frame, 1, NO_INDEX}};
  struct stack_profile profile = {.measure_count = 1};
  for (uint32_t depth = FLAME_MAX_DEPTH; depth <= COUNT_OF(locations); depth += 25) {
    vec_push(&profile.rows, (struct stack_row){.stack = {locations, depth}});
    vec_push(&profile.values, 1);
  }
  struct flame flame;
  flame_init(&flame, &profile, &names, SIZE_MAX, 1);
  ck_assert_uint_eq(count_named_nodes(&flame), FLAME_MAX_DEPTH);
  ck_assert_uint_eq(flame.nodes.items[flame.row_nodes[1]].parent, flame.row_nodes[0]);
  ck_assert_uint_eq(flame.row_nodes[1], flame.row_nodes[2]);
  flame_deinit(&flame);
  stack_profile_deinit(&profile);
}
