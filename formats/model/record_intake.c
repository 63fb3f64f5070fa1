#include "formats/model/record_intake.h"

#include <xxhash.h>

/* A few thousand chains make up millions of stacks, so a small cache in front of the interner
 * answers nearly every time. */
enum { CHAIN_CACHE_BITS = 13 };

struct cached_chain {
  const uint32_t *frames;
  uint32_t count, location;
};

struct record_intake {
  struct heap_profile *profile;
  struct interner frames;       /* Of struct frame_key. */
  VEC(uint64_t) frame_guids;    /* By the interner's number, which is half a frame's. */
  struct interner chains;       /* Of frame numbers. */
  VEC(uint32_t) chain_location; /* By the interner's number. */
  struct cached_chain *chain_cache;
  struct interner stacks; /* Of the 128-bit hashes of their locations. */
  VEC(uint64_t) speakers; /* For each of them, the function whose record counts. */
  struct interner copies; /* Of struct copy_key. */
  VEC(uint64_t) copies_seen;
  VEC(uint32_t) locations; /* Room for one stack. */
};

struct frame_key {
  uint64_t guid;
  uint32_t line_offset, column;
};

/* Other fields may differ between the copies of an entry: --memprof-random-hotness rolls the dice
 * for each. */
struct copy_key {
  uint64_t stack, alloc_count, total_size;
};

struct record_intake *record_intake_create(struct heap_profile *profile) {
  struct record_intake *intake = memory_zeroed(1, sizeof *intake);
  intake->profile = profile;
  intake->chain_cache = memory_zeroed(1 << CHAIN_CACHE_BITS, sizeof *intake->chain_cache);
  return intake;
}

void record_intake_end_profile(struct record_intake *intake) {
  interner_deinit(&intake->stacks);
  vec_deinit(&intake->speakers);
  interner_deinit(&intake->copies);
  vec_deinit(&intake->copies_seen);
}

void record_intake_destroy(struct record_intake *intake) {
  interner_deinit(&intake->frames);
  vec_deinit(&intake->frame_guids);
  interner_deinit(&intake->chains);
  vec_deinit(&intake->chain_location);
  free(intake->chain_cache);
  record_intake_end_profile(intake);
  vec_deinit(&intake->locations);
  free(intake);
}

uint32_t record_intake_frame(struct record_intake *intake, uint64_t guid, uint32_t line_offset,
                             uint32_t column, bool is_inline) {
  struct frame_key key = {guid, line_offset & UINT16_MAX, column};
  uint32_t number = interner_add(&intake->frames, &key, sizeof key);
  if (number == intake->frame_guids.count)
    vec_push(&intake->frame_guids, guid);
  return (number * 2) + is_inline;
}

size_t record_intake_leaf_count(const struct record_intake *intake, uint64_t guid,
                                struct frame_list stack) {
  size_t count = 0;
  for (size_t i = 0; i < stack.count; i++) {
    count += intake->frame_guids.items[stack.frames[i] / 2] == guid;
    if (!frame_number_is_inline(stack.frames[i]))
      break;
  }
  return count;
}

static uint32_t add_to_code_table(struct record_intake *intake, struct frame_list chain) {
  struct frame *frames = memory_array(chain.count, sizeof *frames);
  for (size_t i = 0; i < chain.count; i++) {
    const struct frame_key *key = (const void *)intake->frames.keys.items[chain.frames[i] / 2].data;
    frames[i] = (struct frame){.guid = key->guid,
                               .line_offset = (uint16_t)key->line_offset,
                               .column = key->column,
                               .is_inline = frame_number_is_inline(chain.frames[i])};
  }
  uint32_t location = code_table_chain(intake->profile->code, frames, (uint32_t)chain.count);
  free(frames);
  return location;
}

/* `chain` has at most STACK_MAX_DEPTH frames. */
static struct cached_chain look_up_chain(struct record_intake *intake, struct frame_list chain) {
  uint32_t number = interner_add(&intake->chains, chain.frames, chain.count * sizeof *chain.frames);
  if (number == intake->chain_location.count) {
    uint32_t location = add_to_code_table(intake, chain);
    vec_push(&intake->chain_location, location);
  }
  return (struct cached_chain){(const void *)intake->chains.keys.items[number].data,
                               (uint32_t)chain.count, intake->chain_location.items[number]};
}

static bool is_cached_as(struct frame_list chain, const struct cached_chain *cached) {
  if (cached->count != chain.count)
    return false;
  uint32_t difference = 0;
  for (size_t i = 0; i < chain.count; i++)
    difference |= cached->frames[i] ^ chain.frames[i];
  return !difference;
}

static struct error *too_deep(const char *what) {
  return error_create("%s is deeper than the limit of %d", what, STACK_MAX_DEPTH);
}

/* Cuts `frames` after each one that is not inlined. The locations last until the next call, and
 * there is room for one more after them. */
static struct error *split_into_chains(struct record_intake *intake, struct frame_list frames,
                                       struct stack *stack) {
  vec_reserve(&intake->locations, frames.count + 1);
  uint32_t *leaf = intake->locations.items + frames.count;
  uint32_t *root = leaf;
  for (size_t end = 0; end < frames.count;) {
    size_t start = end;
    uint64_t hash = 0;
    uint32_t frame;
    do {
      frame = frames.frames[end++];
      hash = (hash + frame + 1) * UINT64_C(0x9e3779b97f4a7c15);
    } while (frame_number_is_inline(frame) && end < frames.count);

    struct frame_list chain = {frames.frames + start, end - start};
    struct cached_chain *cached = &intake->chain_cache[hash >> (64 - CHAIN_CACHE_BITS)];
    if (UNLIKELY(!is_cached_as(chain, cached))) {
      if (chain.count > STACK_MAX_DEPTH)
        return too_deep("an inline chain");
      *cached = look_up_chain(intake, chain);
    }
    *--root = cached->location;
  }
  if (leaf - root > STACK_MAX_DEPTH)
    return too_deep("a stack");
  *stack = (struct stack){root, (uint32_t)(leaf - root)};
  return NULL;
}

/* Whether an entry counts, in the record of a function that is `copies` times in its leaf chain. */
static bool counts(struct record_intake *intake, uint64_t guid, size_t copies, struct stack stack,
                   const struct heap_block *block) {
  XXH128_hash_t hash = XXH3_128bits(stack.locations, stack.depth * sizeof *stack.locations);
  uint32_t number = interner_add(&intake->stacks, &hash, sizeof hash);
  if (number == intake->speakers.count)
    vec_push(&intake->speakers, guid);
  if (intake->speakers.items[number] != guid)
    return false;
  if (copies == 1)
    return true;

  struct copy_key key = {number, block->values[HEAP_ALLOC_COUNT], block->values[HEAP_TOTAL_SIZE]};
  uint32_t entry = interner_add(&intake->copies, &key, sizeof key);
  if (entry == intake->copies_seen.count)
    vec_push(&intake->copies_seen, 0);
  return intake->copies_seen.items[entry]++ % copies == 0;
}

struct error *record_intake_alloc_site(struct record_intake *intake, uint64_t guid,
                                       struct frame_list frames, const struct heap_block *block,
                                       heap_schema known) {
  if (!frames.count)
    return error_create("an allocation site has no frames");
  struct stack stack = {0};
  struct error *err = split_into_chains(intake, frames, &stack);
  if (err)
    return err;
  size_t copies = record_intake_leaf_count(intake, guid, frames);
  if (!copies) {
    intake->locations.items[frames.count] = code_table_owner(intake->profile->code, guid);
    stack.depth++;
  } else if (!counts(intake, guid, copies, stack, block)) {
    return NULL;
  }
  heap_contexts_add(&intake->profile->contexts, stack, block, known);
  intake->profile->recorded |= known;
  return NULL;
}

struct error *record_intake_call_site(struct record_intake *intake, uint64_t guid,
                                      struct frame_list chain, const uint64_t *callees,
                                      size_t callee_count) {
  if (!chain.count)
    return error_create("a call site has no frames");
  if (chain.count > STACK_MAX_DEPTH)
    return too_deep("an inline chain");
  if (callee_count > UINT32_MAX)
    return error_create("a call site has too many callees");
  struct heap_call_site site = {.guid = guid,
                                .location = look_up_chain(intake, chain).location,
                                .callee_count = (uint32_t)callee_count};
  if (callee_count)
    site.callees =
        arena_copy(&intake->profile->code->arena, callees, callee_count * sizeof *callees);
  vec_push(&intake->profile->call_sites, site);
  return NULL;
}
