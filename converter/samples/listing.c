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
  return range && range->function && range->function->entry_addr == elf_addr ? range->function
                                                                             : NULL;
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

/* Ranges come in the order of their starts. */
static void append_range(struct listing *listing, struct listed_range range) {
  enum { LONGEST_GAP = 4096 };
  if (listing->ranges.count) {
    struct listed_range *last = &listing->ranges.items[listing->ranges.count - 1];
    if (last->start == range.start)
      return;
    uint64_t end = last->end = MIN(last->end, range.start);
    if (end < range.start && range.start - end <= LONGEST_GAP)
      vec_push(&listing->ranges, (struct listed_range){.start = end, .end = range.start});
  }
  vec_push(&listing->ranges, range);
}

static void collect_ranges(struct listing *listing, const struct source_function *functions,
                           size_t count) {
  VEC(struct listed_range) all = {0};
  for (const struct source_function *function = functions; function < functions + count;
       function++) {
    for (uint32_t i = 0; function->name && i < function->range_count; i++) {
      struct addr_range range = function->ranges[i];
      if (range.start < range.end)
        vec_push(&all, (struct listed_range){range.start, range.end, .function = function});
    }
  }
  vec_sort(&all, compare_ranges);
  for (size_t i = 0; i < all.count; i++)
    append_range(listing, all.items[i]);
  vec_deinit(&all);
}

/* Code can run on into the next function. A run over many must come from a damaged branch stack,
 * and is not worth decoding all of them. */
static void mark_hits(struct listing *listing, const struct binary_flows *flows) {
  enum { LONGEST_RUN = 4 };
  for (size_t i = 0; i < flows->flows.count; i++) {
    const struct flow *flow = &flows->flows.items[i];
    struct listed_range *first = range_at(listing, flow->from);
    struct listed_range *last = flow->kind == FLOW_RUN ? range_at(listing, flow->to) : first;
    if (!first || !last || last - first > LONGEST_RUN)
      continue;
    while (first <= last)
      first++->is_hit = true;
  }
}

/* Numbers the names of the functions that were hit, and gives how many there are. */
static size_t number_hit_names(struct listing *listing) {
  struct interner names = {0};
  for (size_t i = 0; i < listing->ranges.count; i++) {
    const struct listed_range *range = &listing->ranges.items[i];
    if (range->is_hit && range->function)
      interner_string(&names, range->function->name);
  }
  for (size_t i = 0; i < listing->ranges.count; i++) {
    struct listed_range *range = &listing->ranges.items[i];
    const char *name = range->function ? range->function->name : NULL;
    range->name = name ? interner_find(&names, name, strlen(name)) : NO_INDEX;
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
    if (!range->is_hit && range->name == NO_INDEX)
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
    const struct listed_range *range = range_at(listing, flow->from);
    bool in_function = range && range->function;
    bool is_placed = place_flow(listing, flow, changes);
    uint64_t *tally = is_placed && in_function ? &listing->placed : &listing->unplaced;
    *tally = add_saturating(*tally, flow->count);
    listing->unplaced_samples += tally == &listing->unplaced ? flow->samples : 0;
    if (in_function && (is_placed || flow->kind == FLOW_SAMPLE))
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
    instruction->is_reported = count || (range->name != NO_INDEX && name_ran[range->name]);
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
  mark_hits(listing, flows);
  size_t name_count = number_hit_names(listing);
  if (!(err = decode_ranges(listing, flows->code)))
    count_instructions(listing, flows, name_count);
  return err;
}
