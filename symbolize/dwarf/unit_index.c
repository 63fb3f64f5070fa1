#include "symbolize/dwarf/unit_index.h"

#include "symbolize/dwarf/declaration.h"
#include "symbolize/dwarf/entry_search.h"
#include "symbolize/dwarf/lines.h"
#include "symbolize/dwarf/ranges.h"

/* What the frames of a scope have in common. */
struct scope_facts {
  struct source_frame frame; /* Its position is that of the call, which is in the parent. */
  struct declaration declaration;
};

/* A function, or one call that is inlined into it. */
struct scope {
  uint64_t entry_offset;
  uint32_t parent;      /* NO_INDEX for the function. */
  uint32_t frame_count; /* One more than its parent's. */
  int64_t entry_depth;
  const struct scope_facts *facts; /* Read on first use. */
};

struct function {
  struct scope *scopes; /* The function's own comes first. */
  struct range_map scope_map;
  const char *problem;
  uint32_t first_twin, own_twin; /* The last choice among folded line sequences. */
};

struct function_slot {
  uint64_t entry_offset;
  struct function *decoded;
};

struct unit_index {
  struct dwarf_unit *unit;
  struct function_slot *functions;
  struct range_map function_map;
  struct line_table lines;
};

/* Functions are nested in namespaces, classes and other functions, so no subtree can be skipped. */
static void find_functions(struct dwarf_reader *reader, struct unit_index *index,
                           struct arena *arena) {
  VEC(struct function_slot) functions = {0};
  range_list ranges = {0};
  offset_list offsets = {0};
  bool sound = entry_search_unit(reader, index->unit, ENTRY_FUNCTION, &offsets);
  for (size_t i = 0; sound && i < offsets.count; i++) {
    size_t old_count = ranges.count;
    struct entry entry;
    sound = entry_read(reader, index->unit, offsets.items[i], DETAIL_RANGES, &entry) &&
            entry_ranges(reader, &entry, (uint32_t)functions.count, &ranges);
    if (ranges.count > old_count)
      vec_push(&functions, (struct function_slot){.entry_offset = offsets.items[i]});
  }
  vec_deinit(&offsets);
  if (!reader->problem) {
    index->functions = arena_copy_vec(arena, &functions);
    index->function_map = range_map_nested(&ranges, arena);
  }
  vec_deinit(&functions);
  vec_deinit(&ranges);
}

struct unit_index *unit_index_build(struct dwarf_reader *reader, struct dwarf_unit *unit,
                                    struct arena *arena) {
  struct unit_index *index = arena_array(arena, 1, sizeof *index);
  index->unit = unit;
  find_functions(reader, index, arena);
  return !reader->problem && line_table_build(reader, unit, arena, &index->lines) ? index : NULL;
}

typedef VEC(struct scope) scope_list;

static void find_inlined_calls(struct entry_walk *walk, scope_list *scopes, range_list *ranges) {
  uint32_t open = 0;
  int64_t nested_function_depth = 0; /* Its calls are its own. 0 outside of one. */
  struct entry entry;
  while (entry_walk_next(walk, ENTRY_INLINED | ENTRY_FUNCTION, &entry)) {
    while (scopes->items[open].entry_depth >= walk->open_depth)
      open = scopes->items[open].parent;
    if (nested_function_depth && nested_function_depth < walk->open_depth)
      continue;
    nested_function_depth = entry.outline->kind == ENTRY_FUNCTION ? walk->depth : 0;
    if (nested_function_depth)
      continue;
    struct scope scope = {.entry_offset = entry.offset,
                          .parent = open,
                          .frame_count = scopes->items[open].frame_count + 1,
                          .entry_depth = walk->depth};
    if (scope.frame_count > MAX_INLINE_DEPTH)
      reader_fail(walk->reader, "inlining past the limit of 1024 frames");
    open = (uint32_t)scopes->count;
    vec_push(scopes, scope);
    if (!entry_ranges(walk->reader, &entry, open, ranges))
      return;
  }
}

static struct function *decode_function(struct dwarf_reader *reader, struct dwarf_unit *unit,
                                        uint64_t offset, struct arena *arena) {
  scope_list scopes = {0};
  range_list ranges = {0};
  vec_push(&scopes, (struct scope){.entry_offset = offset, .parent = NO_INDEX, .frame_count = 1});
  struct entry entry;
  if (entry_read(reader, unit, offset, DETAIL_RANGES, &entry) &&
      entry_ranges(reader, &entry, 0, &ranges)) {
    struct entry_walk walk = entry_walk_below(reader, &entry);
    find_inlined_calls(&walk, &scopes, &ranges);
  }

  struct function *function = arena_array(arena, 1, sizeof *function);
  *function = (struct function){.problem = reader->problem, .first_twin = NO_INDEX};
  if (!function->problem) {
    function->scopes = arena_copy_vec(arena, &scopes);
    function->scope_map = range_map_nested(&ranges, arena);
  }
  vec_deinit(&scopes);
  vec_deinit(&ranges);
  return function;
}

struct lookup {
  struct dwarf_reader *reader;
  struct unit_index *index;
  struct arena *arena;
  const struct symbolizer_options *options;
};

static struct function *function_at(const struct lookup *lookup, uint64_t addr) {
  uint32_t number = range_map_find(&lookup->index->function_map, addr);
  if (number == NO_INDEX)
    return NULL;
  struct function_slot *slot = &lookup->index->functions[number];
  if (!slot->decoded)
    slot->decoded =
        decode_function(lookup->reader, lookup->index->unit, slot->entry_offset, lookup->arena);
  reader_fail(lookup->reader, slot->decoded->problem);
  return slot->decoded;
}

/* Null at damage. */
static const struct scope_facts *facts_of(const struct lookup *lookup, struct scope *scope) {
  if (scope->facts)
    return scope->facts;
  struct dwarf_reader *reader = lookup->reader;
  struct dwarf_unit *unit = lookup->index->unit;
  struct entry entry;
  if (!entry_read(reader, unit, scope->entry_offset, DETAIL_ALL, &entry))
    return NULL;
  struct declaration declared = declaration_of(reader, &entry, lookup->options->short_names);
  struct source_frame frame = {
      .name = declared.name,
      .line = (uint32_t)entry_number(&entry, FIELD_CALL_LINE),
      .column = (uint32_t)entry_number(&entry, FIELD_CALL_COLUMN),
      .discriminator = (uint32_t)entry_number(&entry, FIELD_DISCRIMINATOR),
      .start_line = declared.line,
      .start_addr = NO_ADDR,
  };
  if (scope->parent != NO_INDEX)
    frame.file =
        unit_file_path(reader, unit, entry_number(&entry, FIELD_CALL_FILE), lookup->options);
  /* llvm-symbolizer prints no start file where GCC has put its number in the abbreviation. */
  if (lookup->options->start_files && declared.file_unit && !declared.file_is_implicit)
    frame.start_file = unit_file_path(reader, declared.file_unit, declared.file, lookup->options);
  unit_address(reader, unit, entry_value(&entry, FIELD_LOW_PC), &frame.start_addr);
  struct scope_facts facts = {frame, declared};
  if (!reader->problem)
    scope->facts = arena_copy(lookup->arena, &facts, sizeof facts);
  return scope->facts;
}

/* Of the sequences that cover the same code from `first` on, the one that starts in the function's
 * own file, soonest after its declaration. */
static uint32_t choose_twin(const struct lookup *lookup, struct function *function,
                            uint32_t first) {
  const struct scope_facts *facts = facts_of(lookup, &function->scopes[0]);
  if (!facts || !facts->declaration.file_unit)
    return first;
  if (function->first_twin == first)
    return function->own_twin;
  const struct declaration *declared = &facts->declaration;
  const char *own_file = unit_file_name(lookup->reader, declared->file_unit, declared->file);
  const struct line_table *lines = &lookup->index->lines;
  uint32_t best = first;
  uint64_t best_distance = UINT64_MAX;
  uint32_t twin = first;
  do {
    struct line_row row = line_table_first_row(lines, twin);
    const char *file = unit_file_name(lookup->reader, lookup->index->unit, row.file);
    uint64_t distance = row.line - declared->line;
    if (file && own_file && row.line >= declared->line && distance < best_distance &&
        strcmp(basename(file), basename(own_file)) == 0) {
      best = twin;
      best_distance = distance;
    }
  } while (line_table_has_twin(lines, twin++) && reader_spend(lookup->reader, 1));
  function->first_twin = first;
  function->own_twin = best;
  return best;
}

/* A frame with only a position. `function` is null unless folded lines are to be matched to it. */
static struct source_frame position_of(const struct lookup *lookup, struct function *function,
                                       uint64_t addr) {
  struct source_frame frame = {.start_addr = NO_ADDR};
  const struct line_table *lines = &lookup->index->lines;
  uint32_t sequence = line_table_find(lines, addr);
  if (sequence == NO_INDEX)
    return frame;
  if (function && line_table_has_twin(lines, sequence))
    sequence = choose_twin(lookup, function, sequence);
  struct line_row row = line_table_row(lookup->reader, lines, sequence, addr);
  frame.file = unit_file_path(lookup->reader, lookup->index->unit, row.file, lookup->options);
  if (frame.file) {
    frame.line = row.line;
    frame.column = row.column;
    frame.discriminator = row.discriminator;
  }
  return frame;
}

/* Each frame has its own scope's function, and the position of the call inside it. */
static struct frame_chain chain_of(const struct lookup *lookup, struct function *function,
                                   const struct source_frame *position, uint64_t addr) {
  uint32_t number = range_map_find(&function->scope_map, addr);
  if (number == NO_INDEX)
    number = 0;
  uint32_t count = function->scopes[number].frame_count;
  struct source_frame *frames = arena_array(&lookup->reader->chain_arena, count, sizeof *frames);
  struct frame_chain chain = {.frames = frames, .count = count, .status = CHAIN_FOUND};
  for (uint32_t i = 0; i < count; i++) {
    const struct scope_facts *facts = facts_of(lookup, &function->scopes[number]);
    if (!facts)
      break;
    frames[i] = facts->frame;
    frames[i].file = position->file;
    frames[i].line = position->line;
    frames[i].column = position->column;
    frames[i].discriminator = position->discriminator;
    if (!frames[i].name)
      chain.status = CHAIN_NO_FUNCTION;
    position = &facts->frame;
    number = function->scopes[number].parent;
  }
  return chain;
}

struct frame_chain unit_index_look_up(struct dwarf_reader *reader, struct unit_index *index,
                                      struct arena *arena, const struct index_options *options,
                                      uint64_t addr) {
  static const struct frame_chain damaged = {.status = CHAIN_DAMAGED_UNIT};
  struct lookup lookup = {reader, index, arena, options->frames};
  struct function *function = function_at(&lookup, addr);
  if (reader->problem || reader->work_left < 0)
    return damaged;
  struct source_frame position =
      position_of(&lookup, options->match_folded_lines ? function : NULL, addr);
  struct frame_chain chain = {.status = CHAIN_NO_FUNCTION};
  if (function) {
    chain = chain_of(&lookup, function, &position, addr);
  } else if (position.file) {
    chain.frames = arena_copy(&reader->chain_arena, &position, sizeof position);
    chain.count = 1;
  }
  chain.unit_has_start_lines = index->unit->abbrevs->has_decl_lines;
  return reader->problem ? damaged : chain;
}
