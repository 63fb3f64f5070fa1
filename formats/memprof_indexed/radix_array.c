#include "formats/memprof_indexed/radix_array.h"

#include "formats/base/output_parallel.h"
#include "formats/base/parallel.h"
#include "formats/model/stack_sort.h"

enum { STACKS_PER_TASK = 4096, PREFETCH_DISTANCE = 8, CACHE_LINE_LOCATIONS = 16 };

/* The first context whose root is not below `location`. */
static size_t first_rooted_at(const struct heap_contexts *contexts, size_t low, uint32_t location) {
  for (size_t high = contexts->list.count; low < high;) {
    size_t middle = low + ((high - low) / 2);
    if (heap_context_stack(contexts, middle).locations[0] < location)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void list_source(struct radix_array *array, size_t source) {
  array->stacks.items[array->stacks.count++].source = (uint32_t)source;
}

/* Merges the call sites into the order of the contexts. */
static void list_stacks(struct radix_array *array) {
  const struct heap_profile *profile = array->profile;
  size_t context_count = profile->contexts.list.count;
  size_t location_count = profile->code->locations.count;
  bool *is_call_site = memory_zeroed(location_count, sizeof *is_call_site);
  for (size_t i = 0; i < profile->call_sites.count; i++)
    is_call_site[profile->call_sites.items[i].location] = true;

  vec_reserve(&array->stacks, context_count + location_count);
  size_t context = 0;
  for (uint32_t location = 0; location < location_count; location++) {
    array->location_numbers[location] = location;
    if (!is_call_site[location])
      continue;
    for (size_t end = first_rooted_at(&profile->contexts, context, location); context < end;)
      list_source(array, context++);
    list_source(array, context_count + location);
  }
  while (context < context_count)
    list_source(array, context++);
  free(is_call_site);
}

static struct stack locations_at(const struct radix_array *array, size_t index) {
  if (index >= array->stacks.count)
    return (struct stack){0};
  return radix_locations(array, array->stacks.items[index].source);
}

/* The frames that two different chains share at their outer end. */
static uint32_t shared_frames(struct frame_run a, struct frame_run b) {
  uint32_t count = 0;
  while (count < MIN(a.count, b.count) &&
         a.numbers[a.count - 1 - count] == b.numbers[b.count - 1 - count])
    count++;
  return count;
}

static void measure_stacks(void *context, size_t task, unsigned worker) {
  (void)worker;
  struct radix_array *array = context;
  const struct frame_run *runs = array->frames->runs;
  /* For each depth of the current stack, the frames before it. Known as far as `known`. */
  VEC(uint32_t) frames_before = {0};
  vec_push(&frames_before, 0);
  uint32_t known = 0;
  size_t end = MIN((task + 1) * STACKS_PER_TASK, array->stacks.count);
  for (size_t i = task * STACKS_PER_TASK; i < end; i++) {
    struct stack ahead = locations_at(array, i + PREFETCH_DISTANCE);
    for (uint32_t k = 0; k < ahead.depth; k += CACHE_LINE_LOCATIONS)
      __builtin_prefetch(&ahead.locations[k]);
    struct stack stack = locations_at(array, i);
    struct stack next = locations_at(array, i + 1);
    vec_reserve(&frames_before, stack.depth);
    uint32_t *before = frames_before.items;
    uint32_t total = before[known];
    for (uint32_t k = known; k < stack.depth; k++)
      before[k + 1] = total += runs[stack.locations[k]].count;
    known = stack_shared_depth(stack, next);
    array->stacks.items[i].frame_count = total;
    array->stacks.items[i].shared = before[known];
    if (known < MIN(stack.depth, next.depth))
      array->stacks.items[i].shared +=
          shared_frames(runs[stack.locations[known]], runs[next.locations[known]]);
  }
  vec_deinit(&frames_before);
}

static uint64_t cell_count_of(const struct radix_array *array, size_t index) {
  const struct radix_stack *stack = &array->stacks.items[index];
  if (radix_is_repeat(array, index))
    return 0;
  return (uint64_t)1 + stack->frame_count - stack->shared + (stack->shared != 0);
}

/* The k-th frame from the root is held by the nearest later stack that shares fewer than k. */
static void find_targets(struct radix_array *array) {
  VEC(const struct radix_stack *) holders = {0}; /* Nearest last; `shared` rises. */
  for (size_t i = array->stacks.count; i--;) {
    struct radix_stack *stack = &array->stacks.items[i];
    while (holders.count && holders.items[holders.count - 1]->shared >= stack->shared)
      holders.count--;
    if (holders.count) {
      const struct radix_stack *holder = holders.items[holders.count - 1];
      stack->target = holder->position + 1 + holder->frame_count - stack->shared;
    }
    vec_push(&holders, stack);
  }
  vec_deinit(&holders);
}

void radix_array_plan(struct radix_array *array, const struct heap_profile *profile,
                      const struct frame_table *frames, unsigned threads) {
  size_t location_count = profile->code->locations.count;
  *array = (struct radix_array){
      .profile = profile,
      .frames = frames,
      .positions = memory_array(profile->contexts.list.count + location_count, sizeof(uint32_t)),
      .location_numbers = memory_array(location_count, sizeof(uint32_t)),
  };
  list_stacks(array);
  parallel_for(threads, howmany(array->stacks.count, STACKS_PER_TASK), measure_stacks, array);
  for (size_t i = 0; i < array->stacks.count; i++) {
    array->stacks.items[i].position = (uint32_t)array->cell_count;
    array->positions[array->stacks.items[i].source] = (uint32_t)array->cell_count;
    array->cell_count += cell_count_of(array, i);
  }
  find_targets(array);
}

struct error *radix_array_check_size(const struct radix_array *array) {
  if (array->cell_count <= INT32_MAX)
    return NULL;
  return error_create("the stacks have over 2^31 distinct frames, more than an indexed profile "
                      "can hold; convert fewer inputs, or lower malloc_context_size");
}

void radix_array_deinit(struct radix_array *array) {
  vec_deinit(&array->stacks);
  free(array->positions);
  free(array->location_numbers);
}

static void write_stack(const struct radix_array *array, size_t index, struct output *out) {
  const struct radix_stack *planned = &array->stacks.items[index];
  struct stack stack = locations_at(array, index);
  uint32_t own = planned->frame_count - planned->shared;
  uint8_t *cell = output_extend(out, cell_count_of(array, index) * sizeof(uint32_t));
  store_le32(cell, planned->frame_count);
  cell += sizeof(uint32_t);
  for (uint32_t left = own, depth = stack.depth; left;) {
    struct frame_run run = array->frames->runs[stack.locations[--depth]];
    uint32_t count = MIN(run.count, left);
    for (uint32_t k = 0; k < count; k++, cell += sizeof(uint32_t))
      store_le32(cell, run.numbers[k]);
    left -= count;
  }
  if (planned->shared)
    store_le32(cell, planned->position + 1 + own - planned->target);
}

static void write_piece(void *context, size_t task, struct output *piece) {
  const struct radix_array *array = context;
  size_t end = MIN((task + 1) * STACKS_PER_TASK, array->stacks.count);
  for (size_t i = task * STACKS_PER_TASK; i < end; i++) {
    struct stack ahead = locations_at(array, i + PREFETCH_DISTANCE);
    if (ahead.depth) {
      __builtin_prefetch(&ahead.locations[ahead.depth - 1]);
      __builtin_prefetch(&ahead.locations[ahead.depth - MIN(ahead.depth, 12U)]);
    }
    if (!radix_is_repeat(array, i))
      write_stack(array, i, piece);
  }
}

void radix_array_write(const struct radix_array *array, unsigned threads, struct output *out) {
  output_parallel(out, threads, howmany(array->stacks.count, STACKS_PER_TASK), write_piece,
                  (void *)array);
}
