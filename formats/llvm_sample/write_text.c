/*   main:277934:3                function:total:head
 *    3.1: 3415 f1:2265 f2:1150   offset.discriminator: count, and the functions called there
 *    1: atol:36                  an inlined callee and its total
 *     2: 3                       the callee's own lines, one space deeper
 */
#include "formats/llvm_sample/outline.h"
#include "formats/llvm_sample/write.h"

static void write_named_count(const struct sample_outline *outline, uint32_t name, uint64_t count,
                              struct output *out) {
  struct bytes text = outline->profile->names.keys.items[name];
  output_bytes(out, text.data, text.size);
  output_u8(out, ':');
  output_decimal(out, count);
}

static void write_place(struct sample_place place, size_t depth, struct output *out) {
  memset(output_extend(out, depth), ' ', depth);
  output_decimal(out, place.offset);
  if (place.discriminator) {
    output_u8(out, '.');
    output_decimal(out, place.discriminator);
  }
  output_text(out, ": ");
}

static void write_line(const struct sample_outline *outline, uint32_t number, size_t depth,
                       struct output *out) {
  const struct sample_line *line = &outline->profile->lines.items[number];
  write_place(line->place, depth, out);
  output_decimal(out, line->count);
  struct sample_group targets = sample_group_of(&outline->targets, number);
  for (size_t i = 0; i < targets.count; i++) {
    const struct sample_target *target = &outline->profile->targets.items[targets.items[i]];
    output_u8(out, ' ');
    write_named_count(outline, target->name, target->count, out);
  }
  output_u8(out, '\n');
}

/* The symbolizer's limit on inline depth bounds the recursion. NOLINTNEXTLINE(misc-no-recursion) */
static void write_node(const struct sample_outline *outline, uint32_t number, size_t depth,
                       struct output *out) {
  const struct sample_node *node = &outline->profile->nodes.items[number];
  if (depth)
    write_place(node->place, depth, out);
  write_named_count(outline, node->name, node->total, out);
  if (!depth) {
    output_u8(out, ':');
    output_decimal(out, node->head);
  }
  output_u8(out, '\n');
  struct sample_group lines = sample_group_of(&outline->lines, number);
  for (size_t i = 0; i < lines.count; i++)
    write_line(outline, lines.items[i], depth + 1, out);
  struct sample_group callees = sample_group_of(&outline->callees, number);
  for (size_t i = 0; i < callees.count; i++)
    write_node(outline, callees.items[i], depth + 1, out);
}

void llvm_sample_write_text(const struct sample_profile *profile, struct output *out) {
  struct sample_outline outline;
  sample_outline_init(&outline, profile);
  for (size_t i = 0; i < outline.functions.count; i++)
    write_node(&outline, outline.functions.items[i], 0, out);
  sample_outline_deinit(&outline);
}
