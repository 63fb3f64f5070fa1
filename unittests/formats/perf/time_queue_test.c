#include "formats/perf/time_queue.h"

#include "unittests/test.h"

/* Each record's body is its time and then its number. */
struct arrivals {
  uint64_t time, number, count;
  bool in_order;
};

static struct error *note_arrival(void *context, const struct perf_raw_record *raw) {
  struct arrivals *arrivals = context;
  uint64_t time = load_le64(raw->body.data), number = load_le64(raw->body.data + 8);
  arrivals->in_order &=
      time > arrivals->time || (time == arrivals->time && number > arrivals->number);
  *arrivals = (struct arrivals){time, number, arrivals->count + 1, arrivals->in_order};
  return NULL;
}

TEST(records_of_overlapping_rounds_arrive_in_stable_order_from_bounded_memory) {
  enum { ROUNDS = 50, EACH = 200 };
  struct time_queue queue = {0};
  struct arrivals arrivals = {.in_order = true};
  uint64_t seed = 1, number = 0;
  for (uint64_t round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < EACH; i++) {
      uint64_t time = (round * 10) + (test_random(&seed) % 20);
      uint8_t body[16];
      store_le64(body, time);
      store_le64(body + 8, ++number);
      time_queue_add(&queue, &(struct perf_raw_record){.body = {body, sizeof body}}, time);
    }
    ck_assert_uint_le(time_queue_size(&queue), (sizeof(struct perf_raw_record) + 16) * 2 * EACH);
    assert_ok(time_queue_end_round(&queue, round + 1 == ROUNDS, note_arrival, &arrivals));
  }
  ck_assert(arrivals.in_order);
  ck_assert_uint_eq(arrivals.count, number);
  time_queue_deinit(&queue);
}
