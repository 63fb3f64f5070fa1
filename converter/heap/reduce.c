#include "converter/heap/reduce.h"

#include "converter/heap/census.h"
#include "formats/base/parallel.h"

enum { CONTEXTS_PER_TASK = 8192 };

/* Orders by the frames from the outermost on. A frame that is not inlined sorts before one that
 * is, which makes the order of stacks by chains also their order by frames. */
static int compare_chains(const struct location *a, const struct location *b) {
  for (uint32_t i = 1; i <= MIN(a->frame_count, b->frame_count); i++) {
    const struct frame *x = &a->frames[a->frame_count - i];
    const struct frame *y = &b->frames[b->frame_count - i];
    if (x->is_inline != y->is_inline)
      return COMPARE(x->is_inline, y->is_inline);
    if (x->guid != y->guid)
      return COMPARE(x->guid, y->guid);
    if (frame_position(x) != frame_position(y))
      return COMPARE(frame_position(x), frame_position(y));
  }
  if (location_is_owner(a) && location_is_owner(b))
    return COMPARE(a->addr, b->addr);
  return COMPARE(a->frame_count, b->frame_count);
}

struct ranked {
  uint64_t outer_guid,
      outer_position; /* These decide most comparisons without a look at the frames. */
  const struct location *location;
};

/* Of equal chains the first gives its names, so those that have an address come first. */
static int compare_ranked(const void *left, const void *right) {
  const struct ranked *a = left;
  const struct ranked *b = right;
  if (a->outer_guid && b->outer_guid && a->outer_guid != b->outer_guid)
    return COMPARE(a->outer_guid, b->outer_guid);
  if (a->outer_guid && b->outer_guid && a->outer_position != b->outer_position)
    return COMPARE(a->outer_position, b->outer_position);
  int order = compare_chains(a->location, b->location);
  if (!order)
    order = COMPARE(a->location->module, b->location->module);
  return order ? order : COMPARE(a->location->addr, b->location->addr);
}

static struct ranked rank_of(const struct location *location) {
  const struct frame *outer =
      location->frame_count ? &location->frames[location->frame_count - 1] : NULL;
  if (!outer || outer->is_inline)
    return (struct ranked){.location = location};
  return (struct ranked){outer->guid, frame_position(outer), location};
}

/* Fills the profile's own code table. Returns the chain of each location, or NO_INDEX. */
static uint32_t *number_chains(struct heap_profile *profile, const struct location_use *uses) {
  const struct location *locations = profile->code->locations.items;
  size_t count = profile->code->locations.count;
  VEC(struct ranked) ranked = {0};
  uint32_t *chain_of = memory_zeroed(count, sizeof *chain_of);
  for (size_t i = 0; i < profile->call_sites.count; i++)
    chain_of[profile->call_sites.items[i].location] = 1;
  for (size_t i = 0; i < count; i++) {
    if (locations[i].state == LOCATION_RESOLVED && (uses[i].frames || chain_of[i]))
      vec_push(&ranked, rank_of(&locations[i]));
    chain_of[i] = NO_INDEX;
  }
  vec_sort(&ranked, compare_ranked);

  for (size_t i = 0; i < ranked.count; i++) {
    const struct location *location = ranked.items[i].location;
    if (!i || compare_chains(ranked.items[i - 1].location, location) != 0)
      vec_push(&profile->chains.locations, *location);
    chain_of[location - locations] = (uint32_t)profile->chains.locations.count - 1;
  }
  vec_deinit(&ranked);
  return chain_of;
}

/* An address is a call site of each function of its chain, but for the allocating function when it
 * is a leaf. Indexed profiles list their call sites themselves. */
static void complete_call_sites(struct heap_profile *profile, const struct location_use *uses,
                                const uint32_t *chain_of) {
  for (size_t i = 0; i < profile->call_sites.count; i++)
    profile->call_sites.items[i].location = chain_of[profile->call_sites.items[i].location];
  for (size_t i = 0; i < profile->code->locations.count; i++) {
    const struct location *location = &profile->code->locations.items[i];
    if (chain_of[i] == NO_INDEX || location->module == NO_INDEX)
      continue;
    bool is_only_leaf = uses[i].frames == uses[i].contexts.contexts;
    for (uint32_t k = is_only_leaf; k < location->frame_count; k++)
      vec_push(&profile->call_sites,
               (struct heap_call_site){.guid = location->frames[k].guid, .location = chain_of[i]});
  }
}

struct filter {
  struct heap_contexts *contexts;
  const uint32_t *chain_of;
};

static void filter_part(void *context, size_t task, unsigned worker) {
  (void)worker;
  const struct filter *filter = context;
  struct heap_contexts *contexts = filter->contexts;
  const uint32_t *chain_of = filter->chain_of;
  size_t end = MIN((task + 1) * CONTEXTS_PER_TASK, contexts->list.count);
  for (size_t i = task * CONTEXTS_PER_TASK; i < end; i++) {
    struct heap_context *entry = &contexts->list.items[i];
    uint32_t *stack = contexts->locations.items + entry->start;
    uint32_t kept = 0;
    for (uint32_t k = 0, depth = entry->depth; k < depth; k++) {
      uint32_t chain = chain_of[stack[k]];
      stack[kept] = chain;
      kept += chain != NO_INDEX;
    }
    entry->depth = kept;
    if (!kept)
      entry->entries = 0;
  }
}

void heap_reduce(struct session *session, struct heap_profile *profile, uint32_t *moved_to) {
  unsigned threads = session->job->threads;
  struct heap_contexts *contexts = &profile->contexts;
  struct location_use *uses = heap_take_census(session, contexts);
  uint32_t *chain_of = number_chains(profile, uses);
  complete_call_sites(profile, uses, chain_of);
  struct filter filter = {contexts, chain_of};
  parallel_for(threads, howmany(contexts->list.count, CONTEXTS_PER_TASK), filter_part, &filter);
  free(chain_of);
  free(uses);

  profile->code = &profile->chains;
  heap_profile_merge_call_sites(profile);
  heap_contexts_merge(contexts, profile->code, threads, moved_to);
}

static const char *const remedies[LOCATION_STATE_COUNT] = {
    [LOCATION_RUNTIME] = "build the program with -fno-omit-frame-pointer, and check --runtime-file",
    [LOCATION_UNMAPPED] = "build the program with -fno-omit-frame-pointer",
    [LOCATION_NO_BINARY] = "name the binary that allocates with --profiled-binary, and build it "
                           "with -fno-omit-frame-pointer",
    [LOCATION_NO_DEBUG_INFO] = "compile the program with -g -fno-omit-frame-pointer",
    [LOCATION_INCOMPLETE] = "compile the program with -g or add -fdebug-info-for-profiling, and "
                            "keep its .dwo files",
};

const char *heap_drop_remedy(enum location_state reason) {
  return remedies[reason];
}

struct error *heap_reduce_usable(struct session *session, struct input_span inputs,
                                 struct heap_profile *profile) {
  const struct stats before = session->stats;
  heap_reduce(session, profile, NULL);
  if (profile->contexts.list.count || profile->call_sites.count || profile->data_access)
    return NULL;
  const struct stats *stats = &session->stats;
  enum location_state reason = LOCATION_RESOLVED;
  uint64_t most = 0;
  for (unsigned state = 0; state < LOCATION_STATE_COUNT; state++) {
    uint64_t count =
        stats->dropped_by_reason[state].contexts - before.dropped_by_reason[state].contexts;
    if (count > most) {
      most = count;
      reason = state;
    }
  }
  struct error *err =
      most ? error_create("no stack has a frame that clang can match: the code that allocates is "
                          "%s; %s",
                          location_state_text(reason), remedies[reason])
           : error_create("no heap allocation is recorded; give a MemProf profile of a run that "
                          "allocates");
  if (inputs.count == 1)
    return error_wrap(err, "%s", input_name(inputs.items));
  return error_wrap(err, "%s and %zu more", input_name(inputs.items), inputs.count - 1);
}
