/* The facts of a recording, as docs/perf.md lists them. */
#include "converter/json_values.h"
#include "converter/samples/replay.h"
#include "converter/samples/samples.h"

struct census {
  struct sample_consumer consumer;
  VEC(uint64_t) image_samples;
  struct interner threads; /* By pid and name. */
  VEC(uint64_t) thread_samples;
  uint64_t unmapped, chain_entries, branch_entries;
};

struct thread_key {
  uint32_t pid, name;
};

static struct error *count_sample(struct sample_consumer *consumer, struct replay *replay,
                                  const struct perf_record *record) {
  struct census *census = (struct census *)consumer;
  if (record->kind != RECORD_SAMPLE)
    return NULL;
  const struct perf_sample *sample = &record->sample;
  struct site_scope scope = site_scope_of(&replay->tasks, record->pid, sample->mode);
  uint32_t site = images_site(&replay->images, &scope, sample->ip);
  uint64_t image = replay->images.sites.items[site].image;
  while (census->image_samples.count < replay->images.list.count)
    vec_push(&census->image_samples, 0);
  ++*(image == NO_INDEX ? &census->unmapped : &census->image_samples.items[image]);

  struct thread_key key = {record->pid,
                           tasks_name_of(&replay->tasks, tasks_find(&replay->tasks, record->tid))};
  uint32_t thread = interner_add(&census->threads, &key, sizeof key);
  if (thread == census->thread_samples.count)
    vec_push(&census->thread_samples, 0);
  census->thread_samples.items[thread]++;

  struct perf_chain_walk chain = {.next = sample->chain, .left = sample->chain_length};
  for (uint64_t runtime_addr; perf_chain_next(&chain, &runtime_addr);)
    census->chain_entries++;
  census->branch_entries += sample->branch_count;
  return NULL;
}

static void forget_samples(struct sample_consumer *consumer) {
  struct census *census = (struct census *)consumer;
  vec_deinit(&census->image_samples);
  interner_deinit(&census->threads);
  vec_deinit(&census->thread_samples);
  census->unmapped = census->chain_entries = census->branch_entries = 0;
}

static json_t *describe_events(const struct perf_recording *recording, uint64_t *total) {
  json_t *list = json_array();
  for (size_t i = 0; i < recording->events.count; i++) {
    const struct perf_event *event = &recording->events.items[i];
    json_array_append_new(list, json_pack("{so so}", "name", json_text(event->name), "samples",
                                          json_count(event->sample_count)));
    *total += event->sample_count;
  }
  return list;
}

static json_t *describe_modules(const struct census *census, const struct images *images) {
  json_t *list = json_array();
  for (size_t i = 0; i < census->image_samples.count; i++) {
    const struct image *image = &images->list.items[i];
    struct build_id_text id = build_id_format(image_build_id(images, image));
    if (census->image_samples.items[i])
      json_array_append_new(list, json_pack("{so so so}", "path", json_text(image->path),
                                            "build_id", json_text(*id.hex ? id.hex : NULL),
                                            "samples", json_count(census->image_samples.items[i])));
  }
  return list;
}

static json_t *describe_threads(const struct census *census, const struct tasks *tasks) {
  json_t *list = json_array();
  for (size_t i = 0; i < census->thread_samples.count; i++) {
    const struct thread_key *key = (const void *)census->threads.keys.items[i].data;
    const char *name = (const char *)tasks->names.keys.items[key->name].data;
    json_array_append_new(list,
                          json_pack("{si so so}", "pid", (int)key->pid, "comm", json_text(name),
                                    "samples", json_count(census->thread_samples.items[i])));
  }
  return list;
}

static void add_facts(const struct census *census, const struct replay *replay, json_t *facts) {
  const struct perf_recording *recording = &replay->recording;
  json_object_set_new(facts, "recorder",
                      json_text(recording->is_simpleperf ? "simpleperf" : "perf"));
  json_object_set_new(facts, "recorder_version", json_text(recording->recorder_version));
  json_object_set_new(facts, "arch", json_text(recording->arch));
  json_object_set_new(facts, "kernel_release", json_text(recording->kernel_release));
  json_object_set_new(facts, "mode", json_text(recording->is_pipe ? "pipe" : "file"));
  json_object_set_new(facts, "compressed", json_boolean(recording->is_compressed));
  json_object_set_new(facts, "truncated", json_boolean(recording->is_cut));
  uint64_t total = 0;
  json_object_set_new(facts, "events", describe_events(recording, &total));
  json_object_set_new(facts, "samples", json_count(total));
  json_object_set_new(facts, "lost_samples", json_count(perf_recording_lost_samples(recording)));

  const char *event =
      replay->event == NO_INDEX ? NULL : recording->events.items[replay->event].name;
  json_object_set_new(facts, "selected_event", json_text(event));
  json_object_set_new(facts, "selected_samples", json_count(replay->selected_samples));
  json_object_set_new(facts, "call_chain_entries", json_count(census->chain_entries));
  json_object_set_new(facts, "branch_entries", json_count(census->branch_entries));
  json_object_set_new(facts, "unmapped_samples", json_count(census->unmapped));
  json_object_set_new(facts, "modules", describe_modules(census, &replay->images));
  json_object_set_new(facts, "threads", describe_threads(census, &replay->tasks));
}

struct error *samples_describe(struct session *session, const char *path, struct stream *stream,
                               json_t *facts) {
  struct census census = {.consumer = {.add = count_sample, .forget = forget_samples}};
  struct replay replay;
  struct error *err = replay_read(&replay, session, path, stream, &census.consumer);
  if (!err) {
    replay_report_gaps(&replay);
    add_facts(&census, &replay, facts);
  }
  replay_deinit(&replay);
  return err;
}
