/* Puts records in the order of their times.
 *
 * perf empties one CPU's buffer after another, and marks the end of each round of doing so. Nothing
 * written after a round is older than the newest record of the round before, so the queue holds two
 * rounds at most. Without rounds it holds everything. All zeros is an empty queue. */
#pragma once

#include "formats/perf/records.h"

struct queued_record {
  uint64_t time;
  uint64_t place; /* Twice its offset, plus which of `rounds` holds it. */
};

struct time_queue {
  VEC(struct queued_record) records, scratch;
  VEC(uint8_t) rounds[2];
  unsigned current; /* Which of `rounds` is being filled. */
  uint64_t newest, newest_of_last_round;
};

typedef struct error *time_queue_sink(void *context, const struct perf_raw_record *raw);

/* Copies the record. Those of equal time keep their order. */
void time_queue_add(struct time_queue *queue, const struct perf_raw_record *raw, uint64_t time);

/* Passes on the records that no later one can precede, or all of them if this round `is_last`. */
MUST_USE struct error *time_queue_end_round(struct time_queue *queue, bool is_last,
                                            time_queue_sink *sink, void *context);

/* How many bytes of records it holds. */
static inline size_t time_queue_size(const struct time_queue *queue) {
  return queue->rounds[0].count + queue->rounds[1].count;
}

void time_queue_deinit(struct time_queue *queue);
