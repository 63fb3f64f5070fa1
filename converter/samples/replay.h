/* Plays recordings back: follows their tasks and mappings, and hands each sample that the user's
 * options select to a consumer, at a moment when the mappings are those that the sample saw. */
#pragma once

#include "converter/samples/images.h"
#include "converter/session.h"

struct replay;

/* Collects from one recording at a time, in terms of that recording's sites. */
struct sample_consumer {
  /* Takes a sample or a deferred chain. */
  struct error *(*add)(struct sample_consumer *consumer, struct replay *replay,
                       const struct perf_record *record);
  /* Adds what was collected to the result. If it fails it leaves no trace there. */
  struct error *(*commit)(struct sample_consumer *consumer, struct replay *replay, uint32_t weight);
  /* Drops what was collected: after each recording, and when a better event turns up in one. */
  void (*forget)(struct sample_consumer *consumer);
};

/* One recording being played. It points into itself, so it must not be moved. */
struct replay {
  struct session *session;
  const char *path;
  struct sample_consumer *consumer;
  struct perf_recording recording;
  struct tasks tasks;
  struct images images;
  uint32_t event;            /* The chosen one; NO_INDEX until it has a sample. */
  uint64_t selected_samples; /* Of that event, after --pid and --comm. */
  VEC(uint8_t) event_fits;   /* How well each event fits --event. */
  VEC(uint8_t) name_fits;    /* Whether each thread name fits --comm. */
};

/* Reads one recording, without committing it. Deinitialize `replay` after a failure too. */
MUST_USE struct error *replay_read(struct replay *replay, struct session *session, const char *path,
                                   struct stream *stream, struct sample_consumer *consumer);
void replay_deinit(struct replay *replay);

/* Warns of a cut file and of lost samples. */
void replay_report_gaps(const struct replay *replay);

/* Reads and commits each input. `event` is what they all sampled; its name lives in the session,
 * and is null if there was no sample. */
MUST_USE struct error *replay_inputs(struct session *session, struct input_span inputs,
                                     struct sample_consumer *consumer, struct perf_event *event);
