#include "formats/perf/recording.h"

#include "formats/base/cursor.h"

#include <inttypes.h>
#include <linux/perf_event.h>

void perf_recording_deinit(struct perf_recording *recording) {
  for (size_t i = 0; i < recording->files.count; i++)
    vec_deinit(&recording->files.items[i].symbols);
  vec_deinit(&recording->files);
  vec_deinit(&recording->events);
  vec_deinit(&recording->more_files);
  vec_deinit(&recording->id_events);
  interner_deinit(&recording->ids);
  interner_deinit(&recording->paths);
  arena_deinit(&recording->arena);
}

const struct perf_file *perf_recording_find_file(const struct perf_recording *recording,
                                                 const char *path) {
  uint32_t index = interner_find(&recording->paths, path, strlen(path));
  return index == NO_INDEX ? NULL : &recording->files.items[index];
}

struct perf_file *perf_recording_add_file(struct perf_recording *recording, const char *path) {
  uint32_t index = interner_add(&recording->paths, path, strlen(path));
  if (index == recording->files.count) {
    const char *copy = (const char *)recording->paths.keys.items[index].data;
    vec_push(&recording->files, (struct perf_file){.path = copy, .kind = PERF_FILE_ELF});
  }
  return &recording->files.items[index];
}

/* Where the kernel can count them, perf ends the file with LOST_SAMPLES records of the totals,
 * which include what the LOST records reported on the way. */
uint64_t perf_recording_lost_samples(const struct perf_recording *recording) {
  if (recording->events.count && (recording->events.items->read_format & PERF_READ_LOST))
    return MAX(recording->lost_in_overflows, recording->lost_as_samples);
  return add_saturating(recording->lost_in_overflows, recording->lost_as_samples);
}

bool perf_event_is_clock(const struct perf_event *event) {
  return event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* The name of an event until, or unless, the file gives one. */
static const char *usual_name(struct arena *arena, uint32_t type, uint64_t config) {
  static const char *const hardware[] = {"cycles",
                                         "instructions",
                                         "cache-references",
                                         "cache-misses",
                                         "branches",
                                         "branch-misses",
                                         "bus-cycles",
                                         "stalled-cycles-frontend",
                                         "stalled-cycles-backend",
                                         "ref-cycles"};
  static const char *const software[] = {
      "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
      "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
  if (type == PERF_TYPE_HARDWARE && config < COUNT_OF(hardware))
    return hardware[config];
  if (type == PERF_TYPE_SOFTWARE && config < COUNT_OF(software))
    return software[config];
  if (type == PERF_TYPE_RAW)
    return arena_printf(arena, "r%" PRIx64, config);
  return arena_printf(arena, "type%" PRIu32 "-config%#" PRIx64, type, config);
}

void perf_recording_add_event(struct perf_recording *recording, struct bytes attr,
                              struct bytes ids) {
  enum { FLAG_FREQ = 1 << 10, FLAG_SAMPLE_ID_ALL = 1 << 18 };
  /* The cursor gives zeros for the fields that an old attr lacks. */
  struct cursor c = cursor_over(attr);
  struct perf_event event = {.type = cursor_u32(&c)};
  cursor_u32(&c); /* size */
  event.config = cursor_u64(&c);
  uint64_t period_or_frequency = cursor_u64(&c);
  event.sample_type = cursor_u64(&c);
  event.read_format = cursor_u64(&c);
  uint64_t flags = cursor_u64(&c);
  cursor_seek(&c, offsetof(struct perf_event_attr, branch_sample_type));
  event.branch_sample_type = cursor_u64(&c);
  event.sample_regs_user = cursor_u64(&c);
  event.sample_period = flags & FLAG_FREQ ? 1 : period_or_frequency;
  event.sample_id_all = flags & FLAG_SAMPLE_ID_ALL;
  event.name = usual_name(&recording->arena, event.type, event.config);

  for (c = cursor_over(ids); cursor_left(&c) >= sizeof(uint64_t);)
    perf_recording_add_id(recording, cursor_u64(&c), (uint32_t)recording->events.count);
  vec_push(&recording->events, event);
}

void perf_recording_add_id(struct perf_recording *recording, uint64_t id, uint32_t event) {
  if (interner_add(&recording->ids, &id, sizeof id) == recording->id_events.count)
    vec_push(&recording->id_events, event);
}

uint32_t perf_recording_event_of_id(const struct perf_recording *recording, uint64_t id) {
  uint32_t index = interner_find(&recording->ids, &id, sizeof id);
  return index == NO_INDEX ? NO_INDEX : recording->id_events.items[index];
}
