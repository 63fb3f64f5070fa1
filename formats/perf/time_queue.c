#include "formats/perf/time_queue.h"

void time_queue_add(struct time_queue *queue, const struct perf_raw_record *raw, uint64_t time) {
  __auto_type round = &queue->rounds[queue->current];
  vec_push(&queue->records, (struct queued_record){time, (round->count * 2) + queue->current});
  uint8_t *copy = vec_extend(round, sizeof *raw + raw->body.size);
  memcpy(copy, raw, sizeof *raw);
  if (raw->body.size)
    memcpy(copy + sizeof *raw, raw->body.data, raw->body.size);
  queue->newest = MAX(queue->newest, time);
}

static size_t end_of_run(const struct queued_record *records, size_t start, size_t count) {
  size_t end = MIN(start + 1, count);
  while (end < count && records[end - 1].time <= records[end].time)
    end++;
  return end;
}

/* Merges each two neighbouring runs into `to`. Gives the number of merged runs. */
static size_t merge_runs(const struct queued_record *from, size_t count, struct queued_record *to) {
  size_t runs = 0;
  for (size_t start = 0; start < count; runs++) {
    size_t middle = end_of_run(from, start, count);
    size_t end = end_of_run(from, middle, count);
    for (size_t left = start, right = middle; start < end; start++) {
      bool take_left = right == end || (left < middle && from[left].time <= from[right].time);
      to[start] = from[take_left ? left++ : right++];
    }
  }
  return runs;
}

/* Each CPU's records are in order already, so merging them takes few passes. */
static void sort_by_time(struct time_queue *queue) {
  size_t count = queue->records.count;
  vec_reserve(&queue->scratch, count);
  for (size_t runs = count; runs > 1;) {
    runs = merge_runs(queue->records.items, count, queue->scratch.items);
    __auto_type merged = queue->scratch;
    queue->scratch = queue->records;
    queue->records = merged;
    queue->records.count = count;
    queue->scratch.count = 0;
  }
}

struct error *time_queue_end_round(struct time_queue *queue, bool is_last, time_queue_sink *sink,
                                   void *context) {
  uint64_t limit = is_last ? UINT64_MAX : queue->newest_of_last_round;
  sort_by_time(queue);
  struct queued_record *records = queue->records.items;
  size_t done = 0;
  for (; done < queue->records.count && records[done].time <= limit; done++) {
    const uint8_t *copy = queue->rounds[records[done].place % 2].items + (records[done].place / 2);
    struct perf_raw_record raw;
    memcpy(&raw, copy, sizeof raw);
    raw.body.data = copy + sizeof raw;
    struct error *err = sink(context, &raw);
    if (err)
      return err;
  }
  queue->records.count -= done;
  if (done)
    memmove(records, records + done, queue->records.count * sizeof *records);
  /* Nothing of the round before was newer than the limit, so its bytes are free. */
  queue->current ^= 1;
  queue->rounds[queue->current].count = 0;
  queue->newest_of_last_round = queue->newest;
  return NULL;
}

void time_queue_deinit(struct time_queue *queue) {
  vec_deinit(&queue->records);
  vec_deinit(&queue->scratch);
  vec_deinit(&queue->rounds[0]);
  vec_deinit(&queue->rounds[1]);
}
