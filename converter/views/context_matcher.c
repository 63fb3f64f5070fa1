#include "converter/views/context_matcher.h"

#include "formats/base/parallel.h"
#include "formats/model/stack_profile.h"
#include "formats/model/stack_sort.h"

enum { CONTEXTS_PER_TASK = 4096, PREFETCH_DISTANCE = 8 };

#define HASH_BASE UINT64_C(0x9e3779b97f4a7c15)

/* A stack's hash is a polynomial in its frames, so it does not depend on how they are grouped into
 * inline chains, and each chain still takes one step: hash * factor + term. */
struct chain {
  uint64_t factor, term;
  uint32_t location; /* In the table that both profiles share. */
};

struct hashing {
  struct heap_contexts *contexts;
  struct chain *chains; /* By the profile's own numbers. */
  uint64_t *hashes;
};

/* What clang compares of a frame besides its function. */
static uint64_t place_in_function(const struct frame *frame) {
  return (uint64_t)frame->line_offset << 32 | frame->column;
}

static struct chain adopt_chain(struct code_table *code, const struct location *own) {
  struct chain chain = {.factor = 1};
  chain.location = location_is_owner(own) ? code_table_owner(code, own->addr)
                                          : code_table_chain(code, own->frames, own->frame_count);
  for (uint32_t i = own->frame_count; i-- > 0;) {
    const struct frame *frame = &own->frames[i];
    chain.factor *= HASH_BASE;
    chain.term = (chain.term * HASH_BASE) + (frame->guid ^ (place_in_function(frame) * HASH_BASE));
  }
  return chain;
}

static void hash_task(void *context, size_t task, unsigned worker) {
  (void)worker;
  const struct hashing *hashing = context;
  struct heap_contexts *contexts = hashing->contexts;
  size_t end = MIN((task + 1) * CONTEXTS_PER_TASK, contexts->list.count);
  for (size_t i = task * CONTEXTS_PER_TASK; i < end; i++) {
    stack_prefetch(heap_context_stack(contexts, MIN(i + PREFETCH_DISTANCE, end - 1)));
    struct heap_context entry = contexts->list.items[i];
    uint32_t *locations = contexts->locations.items + entry.start;
    uint64_t hash = 1;
    for (uint32_t j = 0; j < entry.depth; j++) {
      struct chain chain = hashing->chains[locations[j]];
      hash = (hash * chain.factor) + chain.term;
      locations[j] = chain.location;
    }
    hashing->hashes[i] = hash * HASH_BASE;
  }
}

/* Moves the profile's stacks into `code`, and gives their hashes for the caller to free. */
static uint64_t *adopt_stacks(struct heap_profile *profile, struct code_table *code,
                              unsigned threads) {
  size_t count = profile->contexts.list.count;
  struct hashing hashing = {&profile->contexts,
                            memory_array(profile->code->locations.count, sizeof *hashing.chains),
                            memory_array(count, sizeof *hashing.hashes)};
  for (size_t i = 0; i < profile->code->locations.count; i++)
    hashing.chains[i] = adopt_chain(code, &profile->code->locations.items[i]);
  parallel_for(threads, howmany(count, CONTEXTS_PER_TASK), hash_task, &hashing);
  free(hashing.chains);
  return hashing.hashes;
}

struct frame_reader {
  struct stack rest;
  const struct frame *next, *end;
};

/* From the leaf up. Null at the end. */
static const struct frame *read_frame(const struct code_table *code, struct frame_reader *reader) {
  while (reader->next == reader->end) {
    if (reader->rest.depth == 0)
      return NULL;
    const struct location *chain =
        &code->locations.items[reader->rest.locations[--reader->rest.depth]];
    if (chain->frame_count > 0)
      *reader =
          (struct frame_reader){reader->rest, chain->frames, chain->frames + chain->frame_count};
  }
  return reader->next++;
}

static bool same_frames(const struct code_table *code, struct stack first, struct stack second) {
  if (stack_compare(first, second) == 0)
    return true;
  struct frame_reader first_reader = {.rest = first};
  struct frame_reader second_reader = {.rest = second};
  for (;;) {
    const struct frame *a = read_frame(code, &first_reader);
    const struct frame *b = read_frame(code, &second_reader);
    if (!a || !b)
      return a == b;
    if (a->guid != b->guid || place_in_function(a) != place_in_function(b))
      return false;
  }
}

struct known_stack {
  uint64_t hash;
  struct stack stack;
};

/* Not an interner, since equal keys need not be equal bytes here. */
struct stack_table {
  const struct code_table *code;
  VEC(struct known_stack) known;
  uint32_t *slots; /* One more than a number; 0 if empty. */
  size_t slot_count;
};

static size_t first_slot(const struct stack_table *table, uint64_t hash) {
  return (size_t)(((uint128)hash * table->slot_count) >> 64);
}

static uint32_t number_of(struct stack_table *table, uint64_t hash, struct stack stack) {
  for (size_t i = first_slot(table, hash);; i = (i + 1) % table->slot_count) {
    if (table->slots[i] == 0) {
      vec_push(&table->known, (struct known_stack){hash, stack});
      table->slots[i] = (uint32_t)table->known.count;
      return table->slots[i] - 1;
    }
    const struct known_stack *known = &table->known.items[table->slots[i] - 1];
    if (known->hash == hash && same_frames(table->code, known->stack, stack))
      return table->slots[i] - 1;
  }
}

static uint32_t *number_contexts(struct stack_table *table, struct heap_profile *profile,
                                 struct code_table *code, unsigned threads) {
  const struct heap_contexts *contexts = &profile->contexts;
  size_t count = contexts->list.count;
  uint64_t *hashes = adopt_stacks(profile, code, threads);
  uint32_t *numbers = memory_array(count, sizeof *numbers);
  for (size_t i = 0; i < count; i++) {
    size_t ahead = MIN(i + PREFETCH_DISTANCE, count - 1);
    __builtin_prefetch(&table->slots[first_slot(table, hashes[ahead])]);
    numbers[i] = number_of(table, hashes[i], heap_context_stack(contexts, i));
    /* Both profiles are sorted alike, so after a match the next ones are likely to match too. */
    if (numbers[i] + (size_t)PREFETCH_DISTANCE < table->known.count) {
      stack_prefetch(table->known.items[numbers[i] + PREFETCH_DISTANCE].stack);
      stack_prefetch(heap_context_stack(contexts, ahead));
    }
  }
  free(hashes);
  return numbers;
}

void context_matches_init(struct context_matches *matches, struct heap_profile *old_profile,
                          struct heap_profile *new_profile, struct code_table *code,
                          unsigned threads) {
  size_t most = old_profile->contexts.list.count + new_profile->contexts.list.count;
  struct stack_table table = {.code = code, .slot_count = (2 * most) + 1};
  table.slots = memory_zeroed(table.slot_count, sizeof *table.slots);
  vec_reserve(&table.known, most);
  matches->numbers[SIDE_NEW] = number_contexts(&table, new_profile, code, threads);
  matches->numbers[SIDE_OLD] = number_contexts(&table, old_profile, code, threads);
  matches->count = table.known.count;
  vec_deinit(&table.known);
  free(table.slots);
}

void context_matches_deinit(struct context_matches *matches) {
  for (enum side side = 0; side < SIDE_COUNT; side++)
    free(matches->numbers[side]);
}
