#include "converter/samples/listing.h"

#include "symbolize/disassembler.h"

#include <string.h>

void listing_deinit(struct listing *listing) {
  vec_deinit(&listing->ranges);
  vec_deinit(&listing->instructions);
}

/* Of functions that the linker folded into one, the first in the debug info comes first. */
static int compare_ranges(const void *left, const void *right) {
  const struct listed_range *a = left, *b = right;
  return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->function, b->function);
}

static int compare_with_range(const void *key, const void *item) {
  uint64_t elf_addr = *(const uint64_t *)key;
  const struct listed_range *range = item;
  return (elf_addr >= range->end) - (elf_addr < range->start);
}

static struct listed_range *range_at(const struct listing *listing, uint64_t elf_addr) {
  return listing->ranges.count ? bsearch(&elf_addr, listing->ranges.items, listing->ranges.count,
                                         sizeof *listing->ranges.items, compare_with_range)
                               : NULL;
}

const struct source_function *listing_entry_at(const struct listing *listing, uint64_t elf_addr) {
  const struct listed_range *range = range_at(listing, elf_addr);
  return range && range->function->entry_addr == elf_addr ? range->function : NULL;
}

static int compare_with_instruction(const void *key, const void *item) {
  return COMPARE(*(const uint64_t *)key, ((const struct listed_instruction *)item)->elf_addr);
}

uint32_t listing_instruction_at(const struct listing *listing, uint64_t elf_addr) {
  const struct listed_instruction *all = listing->instructions.items;
  const struct listed_instruction *found =
      all ? bsearch(&elf_addr, all, listing->instructions.count, sizeof *all,
                    compare_with_instruction)
          : NULL;
  return found ? (uint32_t)(found - all) : NO_INDEX;
}

static void collect_ranges(struct listing *listing, const struct source_function *functions,
                           size_t count) {
  for (const struct source_function *function = functions; function < functions + count;
       function++) {
    for (uint32_t i = 0; function->name && i < function->range_count; i++)
      vec_push(&listing->ranges, (struct listed_range){.start = function->ranges[i].start,
                                                       .end = function->ranges[i].end,
                                                       .function = function});
  }
  vec_sort(&listing->ranges, compare_ranges);
  size_t kept = 0;
  for (size_t i = 0; i < listing->ranges.count; i++) {
    struct listed_range range = listing->ranges.items[i];
    struct listed_range *last = kept ? &listing->ranges.items[kept - 1] : NULL;
    if (range.start >= range.end || (last && last->start == range.start))
      continue;
    if (last)
      last->end = MIN(last->end, range.start);
    listing->ranges.items[kept++] = range;
  }
  listing->ranges.count = kept;
}

/* Numbers the names of the functions that were hit, in all their ranges. Gives how many there are.
 */
static size_t number_hit_names(struct listing *listing, const struct binary_flows *flows) {
  struct interner names = {0};
  for (size_t i = 0; i < flows->flows.count; i++) {
    const uint64_t ends[] = {flows->flows.items[i].from, flows->flows.items[i].to};
    for (size_t k = 0; k < COUNT_OF(ends); k++) {
      struct listed_range *range = range_at(listing, ends[k]);
      if (!range || range->is_hit)
        continue;
      range->is_hit = true;
      interner_string(&names, range->function->name);
    }
  }
  for (size_t i = 0; i < listing->ranges.count; i++) {
    const char *name = listing->ranges.items[i].function->name;
    listing->ranges.items[i].name = interner_find(&names, name, strlen(name));
  }
  size_t count = names.keys.count;
  interner_deinit(&names);
  return count;
}

static struct error *decode_ranges(struct listing *listing, const struct object *object) {
  struct disassembler *disassembler;
  struct error *err = disassembler_create(object, &disassembler);
  if (err)
    return err;
  uint32_t barriers = 0;
  uint64_t addr = 0;
  for (size_t i = 0; i < listing->ranges.count; i++) {
    struct listed_range *range = &listing->ranges.items[i];
    if (range->name == NO_INDEX)
      continue;
    barriers += addr != range->start;
    uint64_t end = MIN(range->end, range->start + object_code_at(object, range->start).size);
    for (addr = range->start; addr < end;) {
      struct instruction instruction = disassembler_decode(disassembler, addr);
      if (instruction.length)
        vec_push(&listing->instructions, (struct listed_instruction){.elf_addr = addr,
                                                                     .barriers_before = barriers,
                                                                     .length = instruction.length});
      barriers += instruction.kind != INSTRUCTION_OTHER;
      addr += instruction.length ? instruction.length : disassembler_alignment(disassembler);
    }
  }
  disassembler_destroy(disassembler);
  return NULL;
}

/* Adds `flow` to `changes`, which says by how much the count changes at each instruction. False
 * unless it is a sample or run that the code can have produced. */
static bool place_flow(const struct listing *listing, const struct flow *flow, uint128 *changes) {
  uint32_t first = listing_instruction_at(listing, flow->from);
  uint32_t last = flow->to == flow->from ? first : listing_instruction_at(listing, flow->to);
  const struct listed_instruction *all = listing->instructions.items;
  if (first == NO_INDEX || last == NO_INDEX ||
      all[first].barriers_before != all[last].barriers_before)
    return false;
  changes[first] += flow->count;
  changes[last + 1] -= flow->count;
  return true;
}

static void count_instructions(struct listing *listing, const struct binary_flows *flows,
                               size_t name_count) {
  uint128 *changes = memory_zeroed(listing->instructions.count + 1, sizeof *changes);
  bool *name_ran = memory_zeroed(name_count, sizeof *name_ran);
  for (size_t i = 0; i < flows->flows.count; i++) {
    const struct flow *flow = &flows->flows.items[i];
    if (flow->kind == FLOW_BRANCH)
      continue;
    bool is_placed = place_flow(listing, flow, changes);
    uint64_t *tally = is_placed ? &listing->placed : &listing->unplaced;
    *tally = add_saturating(*tally, flow->count);
    const struct listed_range *range = range_at(listing, flow->from);
    if (range && (is_placed || flow->kind == FLOW_SAMPLE))
      name_ran[range->name] = true;
  }
  uint128 count = 0;
  const struct listed_range *range = listing->ranges.items;
  for (size_t i = 0; i < listing->instructions.count; i++) {
    struct listed_instruction *instruction = &listing->instructions.items[i];
    while (range->end <= instruction->elf_addr)
      range++;
    count += changes[i];
    instruction->count = (uint64_t)MIN(count, (uint128)UINT64_MAX);
    instruction->is_reported = count || name_ran[range->name];
  }
  free(changes);
  free(name_ran);
}

struct error *listing_init(struct listing *listing, const struct binary_flows *flows,
                           struct symbolizer *symbolizer) {
  *listing = (struct listing){0};
  const struct source_function *functions;
  size_t function_count;
  struct error *err = symbolizer_list_functions(symbolizer, NULL, 0, &functions, &function_count);
  if (err)
    return err;
  collect_ranges(listing, functions, function_count);
  size_t name_count = number_hit_names(listing, flows);
  if (!(err = decode_ranges(listing, flows->binary->object)))
    count_instructions(listing, flows, name_count);
  return err;
}
