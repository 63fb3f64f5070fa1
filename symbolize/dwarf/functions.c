#include "symbolize/dwarf/functions.h"

#include "symbolize/dwarf/declaration.h"
#include "symbolize/dwarf/entry_search.h"
#include "symbolize/dwarf/line_header.h"
#include "symbolize/dwarf/ranges.h"

struct lister {
  struct dwarf_reader *reader;
  const struct symbolizer_options *options;
  function_list *functions;
  range_list ranges;
  offset_list abstract_offsets;
  keyed_list origin_offsets; /* Of the abstract entries that have a copy with code. */
};

/* The entry of a function that is split into hot and cold parts lists its first part first. */
static void add_function(struct lister *lister, const struct entry *entry) {
  struct declaration declared = declaration_of(lister->reader, entry, lister->options->short_names);
  if (!declared.name)
    return;
  size_t count = lister->ranges.count;
  struct addr_range *ranges =
      count ? arena_array(&lister->reader->arena, count, sizeof *ranges) : NULL;
  for (size_t i = 0; i < count; i++)
    ranges[i] = (struct addr_range){lister->ranges.items[i].start, lister->ranges.items[i].end};
  struct source_function function = {.name = declared.name,
                                     .start_line = declared.line,
                                     .entry_addr = count ? ranges[0].start : 0,
                                     .ranges = ranges,
                                     .range_count = (uint32_t)count};
  if (declared.file_unit)
    function.file =
        unit_file_path(lister->reader, declared.file_unit, declared.file, lister->options);
  vec_push(lister->functions, function);
}

static void add_functions_with_code(struct lister *lister, struct dwarf_unit *unit) {
  offset_list offsets = {0};
  entry_search_unit(lister->reader, unit, ENTRY_FUNCTION | ENTRY_ABSTRACT, &offsets);
  for (size_t i = 0; i < offsets.count; i++) {
    struct entry entry;
    if (lister->reader->problem ||
        !entry_read(lister->reader, unit, offsets.items[i], DETAIL_ALL, &entry))
      break;
    lister->ranges.count = 0;
    if (entry.outline->kind == ENTRY_ABSTRACT) {
      vec_push(&lister->abstract_offsets, entry.offset);
    } else if (entry_ranges(lister->reader, &entry, 0, &lister->ranges) && lister->ranges.count) {
      add_function(lister, &entry);
      struct entry_ref origin = entry_reference(lister->reader, &entry, FIELD_ABSTRACT_ORIGIN);
      if (origin.unit == unit)
        vec_push(&lister->origin_offsets, (struct keyed){.key = origin.offset});
    }
  }
  vec_deinit(&offsets);
}

static void add_inlined_functions(struct lister *lister, struct dwarf_unit *unit) {
  const keyed_list *origins = &lister->origin_offsets;
  keyed_sort(origins->items, origins->count);
  lister->ranges.count = 0;
  for (size_t i = 0; i < lister->abstract_offsets.count && !lister->reader->problem; i++) {
    uint64_t offset = lister->abstract_offsets.items[i];
    size_t before = keyed_count_up_to(origins->items, origins->count, offset);
    struct entry entry;
    if ((!before || origins->items[before - 1].key != offset) &&
        entry_read(lister->reader, unit, offset, DETAIL_ALL, &entry))
      add_function(lister, &entry);
  }
}

void unit_list_functions(struct dwarf_reader *reader, struct dwarf_unit *unit,
                         const struct symbolizer_options *options, function_list *functions) {
  size_t old_count = functions->count;
  struct lister lister = {.reader = reader, .options = options, .functions = functions};
  add_functions_with_code(&lister, unit);
  add_inlined_functions(&lister, unit);
  if (reader->problem)
    functions->count = old_count;
  vec_deinit(&lister.ranges);
  vec_deinit(&lister.abstract_offsets);
  vec_deinit(&lister.origin_offsets);
}
