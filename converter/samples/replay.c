#include "converter/samples/replay.h"

#include "formats/perf/read.h"

#include <inttypes.h>
#include <strings.h>

/* From worst to best. */
enum event_fit { FIT_NONE, FIT_WITHOUT_MODIFIERS, FIT_EXACT };

static bool is_word_at(const char *name, const char *wanted, const char *ends) {
  size_t length = strlen(wanted);
  return !strncasecmp(name, wanted, length) && name[length] && strchr(ends, name[length]);
}

/* "cycles" also stands for "cycles:u", "cycles/period=1000/" and "cpu_core/cycles/". */
static enum event_fit fit_of_event(const char *name, const char *wanted) {
  if (!wanted || !strcasecmp(name, wanted))
    return FIT_EXACT;
  const char *slash = strchr(name, '/');
  return is_word_at(name, wanted, ":/") || (slash && is_word_at(slash + 1, wanted, ",/"))
             ? FIT_WITHOUT_MODIFIERS
             : FIT_NONE;
}

/* Which event has samples is known only at the end, so a better one may replace the chosen one. */
static bool selects_event(struct replay *replay, uint32_t event) {
  if (event == replay->event)
    return true;
  for (size_t i = replay->event_fits.count; i <= event; i++)
    vec_push(&replay->event_fits, (uint8_t)fit_of_event(replay->recording.events.items[i].name,
                                                        replay->session->job->samples.event));
  uint8_t fit = replay->event_fits.items[event];
  uint8_t best = replay->event == NO_INDEX ? FIT_NONE : replay->event_fits.items[replay->event];
  if (fit == FIT_NONE || fit < best || (fit == best && event > replay->event))
    return false;
  replay->consumer->forget(replay->consumer);
  replay->event = event;
  replay->selected_samples = 0;
  return true;
}

/* The kernel keeps 15 bytes of a name. */
static bool is_name(struct bytes name, const char *wanted, size_t length) {
  enum { KEPT_LENGTH = 15 };
  return (name.size == length || (name.size == KEPT_LENGTH && length > KEPT_LENGTH)) &&
         !memcmp(name.data, wanted, name.size);
}

/* Each value is one name or, as in perf, several with commas between them. */
static bool fits_names(struct bytes name, const string_list *values) {
  for (size_t i = 0; i < values->count; i++) {
    const char *rest = values->items[i];
    if (is_name(name, rest, strlen(rest)))
      return true;
    for (size_t length; *rest; rest += length + strspn(rest + length, ", ")) {
      length = strcspn(rest, ",");
      if (is_name(name, rest, length))
        return true;
    }
  }
  return false;
}

static bool selects_task(struct replay *replay, const struct perf_record *record) {
  const struct sample_options *options = &replay->session->job->samples;
  bool has_pid = !options->pids.count;
  for (size_t i = 0; i < options->pids.count && !has_pid; i++)
    has_pid = options->pids.items[i] == record->pid;
  if (!has_pid || !options->comms.count)
    return has_pid;
  uint32_t name = tasks_name_of(&replay->tasks, tasks_find(&replay->tasks, record->tid));
  for (size_t i = replay->name_fits.count; i <= name; i++)
    vec_push(&replay->name_fits, fits_names(replay->tasks.names.keys.items[i], &options->comms));
  return replay->name_fits.items[name];
}

static struct error *apply_record(void *context, const struct perf_record *record) {
  struct replay *replay = context;
  switch (record->kind) {
  case RECORD_SAMPLE:
    if (!selects_event(replay, record->sample.event) || !selects_task(replay, record))
      break;
    replay->selected_samples++;
    return replay->consumer->add(replay->consumer, replay, record);
  case RECORD_DEFERRED_CHAIN:
    return replay->consumer->add(replay->consumer, replay, record);
  case RECORD_MAPPING:
    return images_map(&replay->images, &replay->tasks, record);
  case RECORD_COMM:
    tasks_rename(&replay->tasks, record);
    break;
  case RECORD_FORK:
    tasks_fork(&replay->tasks, record);
    break;
  case RECORD_EXIT:
    tasks_exit(&replay->tasks, record);
    break;
  }
  return NULL;
}

/* The first few names, with commas. Lives as long as the recording. */
static const char *list_events(struct perf_recording *recording) {
  enum { LISTED = 12 };
  const char *list = recording->events.count ? recording->events.items->name : "none";
  for (size_t i = 1; i < MIN(recording->events.count, (size_t)LISTED + 1); i++)
    list = arena_printf(&recording->arena, "%s, %s", list,
                        i < LISTED ? recording->events.items[i].name : "...");
  return list;
}

static struct error *check_wanted_event(struct perf_recording *recording, const char *wanted) {
  for (size_t i = 0; i < recording->events.count; i++) {
    if (fit_of_event(recording->events.items[i].name, wanted) != FIT_NONE)
      return NULL;
  }
  if (!recording->events.count)
    return error_create("it ends before its list of events; " PERF_REMEDY);
  return error_create("it has no event '%s'; give --event one of: %s", wanted,
                      list_events(recording));
}

struct error *replay_read(struct replay *replay, struct session *session, const char *path,
                          struct stream *stream, struct sample_consumer *consumer) {
  *replay =
      (struct replay){.session = session, .path = path, .consumer = consumer, .event = NO_INDEX};
  images_init(&replay->images, &replay->recording);
  struct error *err = perf_read(stream, path, &replay->recording, apply_record, replay);
  return err ? err : check_wanted_event(&replay->recording, session->job->samples.event);
}

void replay_deinit(struct replay *replay) {
  replay->consumer->forget(replay->consumer);
  vec_deinit(&replay->event_fits);
  vec_deinit(&replay->name_fits);
  images_deinit(&replay->images);
  tasks_deinit(&replay->tasks);
  perf_recording_deinit(&replay->recording);
}

void replay_report_gaps(const struct replay *replay) {
  const struct reporter *reporter = &replay->session->job->reporter;
  const struct perf_recording *recording = &replay->recording;
  if (recording->is_cut)
    report_warning(reporter,
                   "%s: the file is truncated, so only the records before the cut are used; copy "
                   "it again, or let the recorder finish",
                   replay->path);
  uint64_t lost = perf_recording_lost_samples(recording);
  if (lost)
    report_warning(reporter,
                   "%s: %" PRIu64 " samples were lost while recording; record with a lower "
                   "frequency (-F) or a larger buffer (-m)",
                   replay->path, lost);
  if (recording->stray_samples)
    report_warning(reporter, "%s: %" PRIu64 " samples belong to no event, and are left out",
                   replay->path, recording->stray_samples);
}

struct playlist {
  struct session *session;
  struct sample_consumer *consumer;
  struct perf_event *event;
  const char *event_path; /* The input that `event` is from. */
  uint64_t selected_samples;
  bool told_of_other_events;
};

static struct error *check_same_event(const struct playlist *playlist,
                                      const struct perf_event *event) {
  const struct perf_event *earlier = playlist->event;
  if (!earlier->name || !strcmp(earlier->name, event->name) ||
      (earlier->type == event->type && earlier->config == event->config))
    return NULL;
  return error_create("it samples %s, but %s samples %s, and different events cannot be added up; "
                      "choose one that all inputs have with --event",
                      event->name, playlist->event_path, earlier->name);
}

static void report_other_events(struct playlist *playlist, struct replay *replay) {
  struct perf_recording *recording = &replay->recording;
  if (playlist->session->job->samples.event || playlist->told_of_other_events)
    return;
  for (size_t i = 0; i < recording->events.count; i++)
    playlist->told_of_other_events |= i != replay->event && recording->events.items[i].sample_count;
  if (playlist->told_of_other_events)
    report_warning(&playlist->session->job->reporter,
                   "%s: several events have samples, and only %s is used; choose with --event "
                   "among: %s",
                   replay->path, recording->events.items[replay->event].name,
                   list_events(recording));
}

static struct error *commit_samples(struct playlist *playlist, struct replay *replay,
                                    uint32_t weight) {
  struct session *session = playlist->session;
  const struct perf_event *event = &replay->recording.events.items[replay->event];
  struct error *err = check_same_event(playlist, event);
  if (err || (err = playlist->consumer->commit(playlist->consumer, replay, weight)))
    return err;
  /* Of names that differ only in their modifiers, the one kept does not depend on the order. */
  if (!playlist->event->name || strcmp(event->name, playlist->event->name) < 0) {
    *playlist->event = *event;
    playlist->event->name = arena_string(&session->arena, event->name);
    playlist->event_path = replay->path;
  }
  report_other_events(playlist, replay);
  session->stats.samples_read += event->sample_count;
  playlist->selected_samples += replay->selected_samples;
  return NULL;
}

static struct error *play_input(void *context, const struct job_input *input,
                                const struct input_format *format, struct stream *stream) {
  (void)format;
  struct playlist *playlist = context;
  struct session *session = playlist->session;
  const char *wanted = session->job->samples.event;
  struct replay replay;
  struct error *err = replay_read(&replay, session, input_name(input), stream, playlist->consumer);
  if (!err && replay.event != NO_INDEX)
    err = commit_samples(playlist, &replay, input->weight);
  else if (!err)
    report_warning(&session->job->reporter, "%s: it has no samples%s%s; record for longer%s",
                   replay.path, wanted ? " of " : "", wanted ? wanted : "",
                   wanted ? ", or choose the leader if the event is in a group" : "");
  if (!err) {
    replay_report_gaps(&replay);
    session->stats.samples_lost =
        add_saturating(session->stats.samples_lost, perf_recording_lost_samples(&replay.recording));
    for (size_t i = 0; i < replay.recording.more_files.count; i++)
      session_depend_on(session, replay.recording.more_files.items[i]);
  }
  replay_deinit(&replay);
  return err;
}

struct error *replay_inputs(struct session *session, struct input_span inputs,
                            struct sample_consumer *consumer, struct perf_event *event) {
  *event = (struct perf_event){0};
  struct playlist playlist = {.session = session, .consumer = consumer, .event = event};
  struct error *err = session_read_inputs(session, inputs, FAMILY_SAMPLES, play_input, &playlist);
  if (!err && event->name && !playlist.selected_samples)
    return error_create("%s: none of the samples is from a process or thread that --pid and --comm "
                        "select; `profconv show --format=json` lists those that have samples",
                        playlist.event_path);
  return err;
}
