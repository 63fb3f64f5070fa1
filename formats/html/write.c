#include "formats/html/write.h"

#include "formats/html/flame.h"

#include <inttypes.h>

/* The page before and after its data. Page.cmake generates them. */
extern const char page_head[], page_tail[];

/* What a browser takes in within a fraction of a second. */
enum { NODE_BUDGET = 60000, POINT_BUDGET = 150000 };

/* Rows that the page cannot tell apart become one point. */
struct point_key {
  uint32_t node, site, outcome;
  uint32_t lifetime, density; /* The bits of floats, which no conversion to decimal can change. */
};

struct point {
  struct point_key key;
  uint64_t weight, bytes;
};

struct points {
  VEC(struct point) list;
  unsigned fraction_bits; /* How many of their 23 the floats keep. */
};

enum { FLOAT_FRACTION_BITS = 23 };

static uint32_t float_bits(float value, unsigned fraction_bits) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits & (UINT32_MAX << (FLOAT_FRACTION_BITS - fraction_bits));
}

/* Gives up, and returns false, once there are more than `budget`. */
static bool gather_points(const struct page *page, const struct flame *flame, size_t budget,
                          struct points *points) {
  struct interner keys = {0};
  points->list.count = 0;
  for (size_t row = 0; row < page->profile->rows.count && points->list.count <= budget; row++) {
    struct page_context context = page->contexts ? page->contexts[row] : (struct page_context){0};
    struct point_key key = {flame->row_nodes[row], context.site, context.outcome,
                            float_bits(context.lifetime, points->fraction_bits),
                            float_bits(context.density, points->fraction_bits)};
    uint32_t number = interner_add(&keys, &key, sizeof key);
    if (number == points->list.count)
      vec_push(&points->list, (struct point){.key = key});
    struct point *point = &points->list.items[number];
    point->weight = add_saturating(point->weight, stack_profile_weight(page->profile, row));
    point->bytes = add_saturating(point->bytes, context.bytes);
  }
  interner_deinit(&keys);
  return points->list.count <= budget;
}

static void points_init(struct points *points, const struct page *page, const struct flame *flame) {
  static const unsigned precisions[] = {FLOAT_FRACTION_BITS, 5, 2};
  *points = (struct points){0};
  for (size_t i = 0; i < COUNT_OF(precisions); i++) {
    points->fraction_bits = precisions[i];
    if (gather_points(page, flame, i + 1 < COUNT_OF(precisions) ? POINT_BUDGET : SIZE_MAX, points))
      break;
  }
}

/* Only "<" can end a script element or change how it is parsed, and in JSON it stands only inside
 * strings. */
static int write_json_piece(const char *text, size_t size, void *out) {
  for (size_t i = 0; i < size; i++) {
    if (text[i] == '<')
      output_text(out, "\\u003c");
    else
      output_u8(out, (uint8_t)text[i]);
  }
  return 0;
}

static void write_json(const json_t *value, struct output *out) {
  if (json_dump_callback(value, write_json_piece, out, JSON_COMPACT) != 0)
    memory_exhausted();
}

/* Appends to a flat JSON array. */
static void write_numbers(const uint64_t *numbers, size_t count, bool first, struct output *out) {
  for (size_t i = 0; i < count; i++) {
    if (i > 0 || !first)
      output_u8(out, ',');
    output_decimal(out, numbers[i]);
  }
}

/* The page gets only the names in use, numbered from 1. */
static void write_flame(const struct flame *flame, const struct stack_names *names,
                        struct output *out) {
  uint64_t *numbers = memory_zeroed(names->list.count, sizeof *numbers);
  json_t *used = json_array();
  output_text(out, "\"nodes\":[");
  for (size_t i = 0; i < flame->nodes.count; i++) {
    struct flame_node node = flame->nodes.items[i];
    if (node.name != NO_INDEX && numbers[node.name] == 0) {
      const struct display_name *name = &names->list.items[node.name];
      json_array_append_new(used, json_pack("[ss]", name->full, name->brief));
      numbers[node.name] = json_array_size(used);
    }
    uint64_t fields[] = {i ? i - node.parent : 0, node.name == NO_INDEX ? 0 : numbers[node.name]};
    write_numbers(fields, COUNT_OF(fields), i == 0, out);
  }
  output_printf(out,
                "],\"leastWeight\":%" PRIu64 ",\"maxDepth\":%d,\"names\":", flame->least_weight,
                FLAME_MAX_DEPTH);
  write_json(used, out);
  json_decref(used);
  free(numbers);
}

static void write_points(const struct page *page, const struct flame *flame, struct output *out) {
  struct points points;
  points_init(&points, page, flame);
  output_printf(out, "\"fractionBits\":%u,\"points\":[", points.fraction_bits);
  for (size_t i = 0; i < points.list.count; i++) {
    const struct point *point = &points.list.items[i];
    struct point_key key = point->key;
    uint64_t fields[] = {key.node,    point->weight, point->bytes, key.site,
                         key.outcome, key.lifetime,  key.density};
    write_numbers(fields, COUNT_OF(fields), i == 0, out);
  }
  output_text(out, "]");
  vec_deinit(&points.list);
}

void html_write(const struct page *page, unsigned threads, struct output *out) {
  struct flame flame;
  flame_init(&flame, page->profile, page->names, NODE_BUDGET, threads);
  const struct measure *measure = &page->profile->measures[page->profile->default_measure];
  json_t *weight = json_pack("{ssss}", "name", measure->name, "unit", measure->unit);

  output_text(out, page_head);
  output_text(out, "{\"report\":");
  write_json(page->report, out);
  output_text(out, ",\n\"weight\":");
  write_json(weight, out);
  output_text(out, ",\n");
  write_flame(&flame, page->names, out);
  output_text(out, ",\n");
  write_points(page, &flame, out);
  output_text(out, "}");
  output_text(out, page_tail);

  json_decref(weight);
  flame_deinit(&flame);
}
