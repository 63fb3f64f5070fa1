#include "converter/heap/census.h"

#include "converter/heap/reduce.h"
#include "formats/base/parallel.h"

/* Each task has counters for every location, so it must have this many times more to count. */
enum { LEAST_FRAMES_PER_LOCATION = 64 };

struct census {
  const struct code_table *code;
  const struct heap_contexts *contexts;
  size_t task_count;
  /* For each task, one for each location and a last one for empty stacks. */
  uint64_t *frames;
  struct tally *tallies;
};

uint32_t heap_blame(const struct code_table *code, struct stack stack) {
  /* The leaf is the allocator, which was never going to be kept. */
  uint32_t blamed = stack.depth ? stack.locations[stack.depth - 1] : NO_INDEX;
  for (uint32_t i = 0; i + 1 < stack.depth; i++)
    if (code->locations.items[stack.locations[i]].state != LOCATION_RUNTIME)
      blamed = stack.locations[i];
  return blamed;
}

static uint32_t answering_location(const struct code_table *code, struct stack stack) {
  for (uint32_t i = stack.depth; i--;)
    if (code->locations.items[stack.locations[i]].state == LOCATION_RESOLVED)
      return stack.locations[i];
  return heap_blame(code, stack);
}

static void count_part(void *context, size_t task, unsigned worker) {
  (void)worker;
  const struct census *census = context;
  const struct heap_contexts *contexts = census->contexts;
  size_t location_count = census->code->locations.count;
  uint64_t *frames = census->frames + (task * (location_count + 1));
  struct tally *tallies = census->tallies + (task * (location_count + 1));
  size_t end = contexts->list.count * (task + 1) / census->task_count;
  for (size_t i = contexts->list.count * task / census->task_count; i < end; i++) {
    struct stack stack = heap_context_stack(contexts, i);
    uint32_t entries = contexts->list.items[i].entries;
    for (uint32_t k = 0; k < stack.depth; k++)
      frames[stack.locations[k]] += entries;
    uint32_t location = answering_location(census->code, stack);
    tally_add(&tallies[MIN(location, location_count)],
              (struct tally){entries, heap_context_value(contexts, i, HEAP_ALLOC_COUNT),
                             heap_context_value(contexts, i, HEAP_TOTAL_SIZE)});
  }
}

static void add_to_stats(struct stats *stats, const struct location *location,
                         struct location_use use) {
  bool kept = location->state == LOCATION_RESOLVED;
  tally_add(&stats->read, use.contexts);
  tally_add(kept ? &stats->kept : &stats->dropped, use.contexts);
  if (!kept) {
    tally_add(&stats->dropped_by_reason[location->state], use.contexts);
    stats->frames_dropped[location->state] += use.frames;
  }
  if (location->module != NO_INDEX) {
    struct module_stats *module = stats_of_module(stats, location->module);
    tally_add(kept ? &module->kept : &module->dropped, use.contexts);
  }
}

struct location_use *heap_take_census(struct session *session,
                                      const struct heap_contexts *contexts) {
  const struct code_table *code = &session->code;
  size_t slots = code->locations.count + 1;
  struct census census = {.code = code, .contexts = contexts};
  census.task_count = MIN(parallel_thread_count(session->job->threads),
                          1 + (contexts->locations.count / LEAST_FRAMES_PER_LOCATION / slots));
  census.frames = memory_zeroed(census.task_count * slots, sizeof *census.frames);
  census.tallies = memory_zeroed(census.task_count * slots, sizeof *census.tallies);
  parallel_for(session->job->threads, census.task_count, count_part, &census);

  static const struct location nowhere = {.module = NO_INDEX, .state = LOCATION_UNMAPPED};
  struct location_use *uses = memory_zeroed(slots, sizeof *uses);
  for (size_t i = 0; i < slots; i++) {
    for (size_t task = 0; task < census.task_count; task++) {
      uses[i].frames += census.frames[(task * slots) + i];
      tally_add(&uses[i].contexts, census.tallies[(task * slots) + i]);
    }
    add_to_stats(&session->stats, i + 1 < slots ? &code->locations.items[i] : &nowhere, uses[i]);
  }
  free(census.frames);
  free(census.tallies);
  return uses;
}
