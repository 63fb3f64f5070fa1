/* Numbers are ULEB128, but for the u64 of the section table:
 *
 *   magic, version, u64 section count, and for each section u64 type, flags, offset and size
 *   summary     totals, and the least count among the hottest lines at each of 16 cutoffs
 *   names       their count, and each with a NUL
 *   offsets     for each top-level function, its name and where it starts in the next section
 *   functions   for each, its head count and its body
 *
 * clang reads sections in the table's order, and silently uses nothing unless the offsets come
 * before the functions. */
#include "formats/llvm_sample/outline.h"
#include "formats/llvm_sample/write.h"

#define MAGIC UINT64_C(0x5350524f46343204) /* "SPROF42", and 4 for this form. */
enum { VERSION = 103 };

/* Flags of the summary, and of the names. */
#define HAS_FLOW_SENSITIVE_DISCRIMINATORS (UINT64_C(1) << 34)
#define NAMES_KEEP_UNIQUE_SUFFIX (UINT64_C(1) << 34)

enum section { SUMMARY, NAMES, OFFSETS, FUNCTIONS, SECTION_COUNT };
static const uint64_t section_types[SECTION_COUNT] = {1, 2, 4, 32};

static int compare_descending(const void *left, const void *right) {
  return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* `counts` are those that are not zero, in descending order. */
static void write_cutoffs(const uint64_t *counts, size_t count, uint64_t sum, struct output *out) {
  enum { WHOLE = 1000000 };
  static const uint32_t cutoffs[] = {10000,  100000, 200000, 300000, 400000, 500000,
                                     600000, 700000, 800000, 900000, 950000, 990000,
                                     999000, 999900, 999990, 999999};
  output_uleb(out, COUNT_OF(cutoffs));
  size_t taken = 0;
  uint64_t reached = 0, least = 0;
  for (size_t i = 0; i < COUNT_OF(cutoffs); i++) {
    uint64_t wanted = (uint64_t)((uint128)sum * cutoffs[i] / WHOLE);
    while (taken < count && (reached < wanted || counts[taken] == least)) {
      least = counts[taken++];
      reached = add_saturating(reached, least);
    }
    output_uleb(out, cutoffs[i]);
    output_uleb(out, least);
    output_uleb(out, taken);
  }
}

static void write_summary(const struct sample_outline *outline, struct output *out) {
  const struct sample_profile *profile = outline->profile;
  VEC(uint64_t) counts = {0};
  uint64_t sum = 0, largest_head = 0;
  for (size_t i = 0; i < profile->lines.count; i++) {
    uint64_t count = profile->lines.items[i].count;
    sum = add_saturating(sum, count);
    if (count)
      vec_push(&counts, count);
  }
  vec_sort(&counts, compare_descending);
  for (size_t i = 0; i < profile->nodes.count; i++)
    largest_head = MAX(largest_head, profile->nodes.items[i].head);
  output_uleb(out, sum);
  output_uleb(out, counts.count ? counts.items[0] : 0);
  output_uleb(out, largest_head);
  output_uleb(out, profile->lines.count);
  output_uleb(out, outline->functions.count);
  write_cutoffs(counts.items, counts.count, sum, out);
  vec_deinit(&counts);
}

/* Gives the section's flags. */
static uint64_t write_names(const struct sample_outline *outline, struct output *out) {
  uint64_t flags = 0;
  output_uleb(out, outline->names.count);
  for (size_t i = 0; i < outline->names.count; i++) {
    struct bytes name = outline->names.items[i];
    output_bytes(out, name.data, name.size + 1);
    if (strstr((const char *)name.data, ".__uniq."))
      flags = NAMES_KEEP_UNIQUE_SUFFIX;
  }
  return flags;
}

static void write_place(struct sample_place place, struct output *out) {
  output_uleb(out, place.offset);
  output_uleb(out, place.discriminator);
}

static void write_line(const struct sample_outline *outline, uint32_t number, struct output *out) {
  const struct sample_line *line = &outline->profile->lines.items[number];
  struct sample_group targets = sample_group_of(&outline->targets, number);
  write_place(line->place, out);
  output_uleb(out, line->count);
  output_uleb(out, targets.count);
  for (size_t i = 0; i < targets.count; i++) {
    const struct sample_target *target = &outline->profile->targets.items[targets.items[i]];
    output_uleb(out, outline->name_ranks[target->name]);
    output_uleb(out, target->count);
  }
}

/* The symbolizer's limit on inline depth bounds the recursion. NOLINTNEXTLINE(misc-no-recursion) */
static void write_body(const struct sample_outline *outline, uint32_t number, struct output *out) {
  const struct sample_node *nodes = outline->profile->nodes.items;
  output_uleb(out, outline->name_ranks[nodes[number].name]);
  output_uleb(out, nodes[number].total);
  struct sample_group lines = sample_group_of(&outline->lines, number);
  output_uleb(out, lines.count);
  for (size_t i = 0; i < lines.count; i++)
    write_line(outline, lines.items[i], out);
  struct sample_group callees = sample_group_of(&outline->callees, number);
  output_uleb(out, callees.count);
  for (size_t i = 0; i < callees.count; i++) {
    write_place(nodes[callees.items[i]].place, out);
    write_body(outline, callees.items[i], out);
  }
}

static void write_functions(const struct sample_outline *outline, struct output *offsets,
                            struct output *functions) {
  output_uleb(offsets, outline->functions.count);
  for (size_t i = 0; i < outline->functions.count; i++) {
    const struct sample_node *node = &outline->profile->nodes.items[outline->functions.items[i]];
    output_uleb(offsets, outline->name_ranks[node->name]);
    output_uleb(offsets, output_offset(functions));
    output_uleb(functions, node->head);
    write_body(outline, outline->functions.items[i], functions);
  }
}

void llvm_sample_write_binary(const struct sample_profile *profile, struct output *out) {
  struct sample_outline outline;
  sample_outline_init(&outline, profile);
  struct output sections[SECTION_COUNT];
  uint64_t flags[SECTION_COUNT] = {[SUMMARY] = profile->has_flow_sensitive_discriminators
                                                   ? HAS_FLOW_SENSITIVE_DISCRIMINATORS
                                                   : 0};
  for (size_t i = 0; i < SECTION_COUNT; i++)
    output_open_memory(&sections[i]);
  write_summary(&outline, &sections[SUMMARY]);
  flags[NAMES] = write_names(&outline, &sections[NAMES]);
  write_functions(&outline, &sections[OFFSETS], &sections[FUNCTIONS]);
  sample_outline_deinit(&outline);

  output_uleb(out, MAGIC);
  output_uleb(out, VERSION);
  output_u64(out, SECTION_COUNT);
  uint64_t offset = output_offset(out) + (sizeof(uint64_t[SECTION_COUNT][4]));
  for (size_t i = 0; i < SECTION_COUNT; i++) {
    output_u64(out, section_types[i]);
    output_u64(out, flags[i]);
    output_u64(out, offset);
    output_u64(out, output_offset(&sections[i]));
    offset += output_offset(&sections[i]);
  }
  for (size_t i = 0; i < SECTION_COUNT; i++) {
    struct bytes contents = output_contents(&sections[i]);
    output_bytes(out, contents.data, contents.size);
    output_discard(&sections[i]);
  }
}
