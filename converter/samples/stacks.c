/* Recordings to weighted stacks. A stack is kept as an array of u32: the thread's name, and then
 * sites from the leaf on in one recording, or locations from the root on in the result. */
#include "converter/samples/call_stack.h"
#include "converter/samples/image_search.h"
#include "converter/samples/naming.h"
#include "converter/samples/samples.h"

struct weight {
  uint64_t samples, period;
};

struct stack_set {
  struct interner stacks;
  VEC(struct weight) weights;
};

/* The kernel part of a sample whose user part is still to come. */
struct open_stack {
  uint64_t cookie, period;
  uint32_t stack; /* In the recording's set, where it has no weight yet. */
};

typedef VEC(struct open_stack) open_stack_list;

struct stack_loader {
  struct sample_consumer consumer;
  struct naming naming;
  struct stack_walker walker;
  struct stack_set recorded, result;
  VEC(open_stack_list) open_stacks; /* By thread. */
  struct interner thread_names;
};

static uint32_t stack_set_add(struct stack_set *set, const uint32_t *words, size_t count,
                              struct weight weight) {
  uint32_t number = interner_add(&set->stacks, words, count * sizeof *words);
  if (number == set->weights.count)
    vec_push(&set->weights, (struct weight){0});
  struct weight *sum = &set->weights.items[number];
  sum->samples = add_saturating(sum->samples, weight.samples);
  sum->period = add_saturating(sum->period, weight.period);
  return number;
}

static const uint32_t *stack_set_words(const struct stack_set *set, size_t number, size_t *count) {
  struct bytes key = set->stacks.keys.items[number];
  *count = key.size / sizeof(uint32_t);
  return (const uint32_t *)key.data;
}

static void stack_set_deinit(struct stack_set *set) {
  interner_deinit(&set->stacks);
  vec_deinit(&set->weights);
}

static struct error *check_depth(const struct stack_walker *walker) {
  if (walker->sites.count - 1 <= STACK_MAX_DEPTH)
    return NULL;
  return error_create("a sample has %zu frames, but the limit is %d; record with a lower max-stack",
                      walker->sites.count - 1, STACK_MAX_DEPTH);
}

/* Counts each of a thread's open stacks, with the frames of `deferred` if its cookie fits. */
static struct error *close_stacks(struct stack_loader *loader, struct replay *replay,
                                  open_stack_list *list, const struct perf_record *deferred) {
  struct stack_walker *walker = &loader->walker;
  struct error *err = NULL;
  for (size_t i = 0; i < list->count && !err; i++) {
    size_t count;
    const uint32_t *words = stack_set_words(&loader->recorded, list->items[i].stack, &count);
    walker->sites.count = 0;
    memcpy(vec_extend(&walker->sites, count), words, count * sizeof *words);
    if (deferred && deferred->deferred.cookie == list->items[i].cookie)
      err = stack_walker_walk(walker, replay, deferred);
    if (!err && !(err = check_depth(walker)))
      stack_set_add(&loader->recorded, walker->sites.items, walker->sites.count,
                    (struct weight){1, list->items[i].period});
  }
  vec_deinit(list);
  return err;
}

static open_stack_list *open_stacks_of(struct stack_loader *loader, uint32_t thread) {
  while (loader->open_stacks.count <= thread)
    vec_push(&loader->open_stacks, (open_stack_list){0});
  return &loader->open_stacks.items[thread];
}

static struct error *add_sample(struct sample_consumer *consumer, struct replay *replay,
                                const struct perf_record *record) {
  struct stack_loader *loader = (struct stack_loader *)consumer;
  struct stack_walker *walker = &loader->walker;
  uint32_t thread = tasks_find(&replay->tasks, record->tid);
  if (record->kind == RECORD_DEFERRED_CHAIN)
    return close_stacks(loader, replay, open_stacks_of(loader, thread), record);
  walker->sites.count = 0;
  vec_push(&walker->sites, tasks_name_of(&replay->tasks, thread));
  struct error *err = stack_walker_walk(walker, replay, record);
  if (err || (err = check_depth(walker)))
    return err;
  struct weight weight = {1, record->sample.period};
  uint32_t stack = stack_set_add(&loader->recorded, walker->sites.items, walker->sites.count,
                                 walker->is_deferred ? (struct weight){0} : weight);
  if (walker->is_deferred) {
    open_stack_list *list = open_stacks_of(loader, thread);
    vec_push(list, (struct open_stack){walker->cookie, weight.period, stack});
  }
  return NULL;
}

static void forget_recording(struct sample_consumer *consumer) {
  struct stack_loader *loader = (struct stack_loader *)consumer;
  stack_set_deinit(&loader->recorded);
  for (size_t i = 0; i < loader->open_stacks.count; i++)
    vec_deinit(&loader->open_stacks.items[i]);
  vec_deinit(&loader->open_stacks);
  stack_walker_forget(&loader->walker);
}

/* The location of each site that some stack has. The caller frees the array. */
static uint32_t *locate_sites(struct stack_loader *loader, struct replay *replay) {
  size_t site_count = replay->images.sites.count;
  uint32_t *locations = memory_array(site_count, sizeof *locations);
  memset(locations, 0xff, site_count * sizeof *locations);
  for (size_t i = 0; i < loader->recorded.weights.count; i++) {
    size_t count;
    const uint32_t *words = stack_set_words(&loader->recorded, i, &count);
    for (size_t k = 1; k < count; k++)
      locations[words[k]] = 0;
  }
  naming_locate_sites(&loader->naming, replay, locations);
  return locations;
}

static void move_to_result(struct stack_loader *loader, struct replay *replay, uint32_t times) {
  uint32_t *locations = locate_sites(loader, replay);
  __auto_type key = &loader->walker.sites;
  for (size_t i = 0; i < loader->recorded.weights.count; i++) {
    struct weight weight = loader->recorded.weights.items[i];
    if (!weight.samples)
      continue;
    size_t count;
    const uint32_t *words = stack_set_words(&loader->recorded, i, &count);
    struct bytes name = replay->tasks.names.keys.items[words[0]];
    key->items[0] = interner_add(&loader->thread_names, name.data, name.size);
    for (size_t k = 1; k < count; k++)
      key->items[k] = locations[words[count - k]];
    stack_set_add(&loader->result, key->items, count,
                  (struct weight){multiply_saturating(weight.samples, times),
                                  multiply_saturating(weight.period, times)});
  }
  free(locations);
}

static struct error *commit_recording(struct sample_consumer *consumer, struct replay *replay,
                                      uint32_t weight) {
  struct stack_loader *loader = (struct stack_loader *)consumer;
  struct error *err = image_search_finish(replay);
  for (size_t i = 0; i < loader->open_stacks.count && !err; i++)
    err = close_stacks(loader, replay, &loader->open_stacks.items[i], NULL);
  if (err)
    return err;
  if (loader->walker.cannot_unwind)
    report_warning(&replay->session->job->reporter,
                   "%s: saved stacks can be unwound only for x86-64 and AArch64 code, so some "
                   "samples lack their callers; record with --call-graph fp",
                   replay->path);
  move_to_result(loader, replay, weight);
  replay->session->stats.samples_kept += replay->selected_samples;
  return NULL;
}

static void fill_profile(struct stack_loader *loader, struct code_table *code,
                         const struct perf_event *event, struct stack_profile *profile) {
  bool is_clock = !event->name || perf_event_is_clock(event);
  *profile = (struct stack_profile){
      .code = code,
      .measures = {{"samples", "count"},
                   {is_clock ? "cpu" : event->name, is_clock ? "nanoseconds" : "count"}},
      .measure_count = 2,
      .label_key = "thread",
      .label_is_root = true};
  for (size_t i = 0; i < loader->result.weights.count; i++) {
    size_t count;
    const uint32_t *words = stack_set_words(&loader->result, i, &count);
    const char *name = (const char *)loader->thread_names.keys.items[words[0]].data;
    vec_push(&profile->rows,
             (struct stack_row){.stack = {words + 1, (uint32_t)count - 1}, .label = name});
    vec_push(&profile->values, loader->result.weights.items[i].samples);
    vec_push(&profile->values, loader->result.weights.items[i].period);
  }
  arena_adopt(&code->arena, &loader->result.stacks.arena);
  arena_adopt(&code->arena, &loader->thread_names.arena);
}

struct error *samples_load_stacks(struct session *session, struct input_span inputs,
                                  struct stack_profile *stacks) {
  *stacks = (struct stack_profile){.code = &session->code};
  struct stack_loader loader = {.consumer = {add_sample, commit_recording, forget_recording}};
  struct perf_event event;
  struct error *err = image_search_check_options(session);
  if (!err)
    err = naming_init(&loader.naming, session);
  if (!err)
    err = replay_inputs(session, inputs, &loader.consumer, &event);
  naming_deinit(&loader.naming);
  stack_walker_deinit(&loader.walker);
  if (!err) {
    image_search_report_unused(session);
    fill_profile(&loader, &session->code, &event, stacks);
    err = session_symbolize(session);
  }
  stack_set_deinit(&loader.result);
  interner_deinit(&loader.thread_names);
  return err;
}
