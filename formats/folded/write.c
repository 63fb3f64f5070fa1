#include "formats/folded/write.h"

#include "formats/model/call_paths.h"

/* The text of the path written last, each name followed by the separator. */
struct line {
  VEC(char) text;
  VEC(size_t) ends; /* Of each name's separator. */
};

/* The format has no escapes, so a separator inside a name must become something else. */
static struct bytes *spell_names(const struct stack_names *names, struct arena *arena) {
  struct bytes *spellings = arena_array(arena, names->list.count, sizeof *spellings);
  for (size_t i = 0; i < names->list.count; i++) {
    char *text = arena_printf(arena, "%s;", names->list.items[i].full);
    size_t size = strlen(text);
    for (char *at = strchr(text, ';'); at + 1 < text + size; at = strchr(at, ';'))
      *at = ':';
    spellings[i] = (struct bytes){(const uint8_t *)text, size};
  }
  return spellings;
}

static void replace_tail(struct line *line, size_t kept, struct path_walk tail,
                         const struct bytes *spellings) {
  line->ends.count = kept;
  line->text.count = kept ? line->ends.items[kept - 1] : 0;
  for (uint32_t name = path_walk_next(&tail); name != NO_INDEX; name = path_walk_next(&tail)) {
    struct bytes spelling = spellings[name];
    memcpy(vec_extend(&line->text, spelling.size), spelling.data, spelling.size);
    vec_push(&line->ends, line->text.count);
  }
}

void folded_write(const struct stack_profile *profile, const struct stack_names *names,
                  unsigned threads, struct output *out) {
  struct arena arena = {0};
  const struct bytes *spellings = spell_names(names, &arena);
  call_path_list paths = {0};
  call_paths_sort(profile, names, threads, &paths);

  struct line line = {0};
  vec_reserve(&line.ends, 1);
  for (size_t i = 0; i < paths.count;) {
    struct call_path path = paths.items[i];
    replace_tail(&line, path.shared, path_walk_start(profile, names, path.row, path.shared),
                 spellings);
    uint64_t weight = 0;
    do
      weight = add_saturating(weight, stack_profile_weight(profile, paths.items[i++].row));
    while (i < paths.count && paths.items[i].shared == paths.items[i].length);
    if (weight == 0)
      continue;
    output_bytes(out, line.text.items, line.text.count - 1);
    output_u8(out, ' ');
    output_decimal(out, weight);
    output_u8(out, '\n');
  }
  vec_deinit(&line.text);
  vec_deinit(&line.ends);
  vec_deinit(&paths);
  arena_deinit(&arena);
}
