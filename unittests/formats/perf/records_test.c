#include "formats/perf/records.h"

#include "unittests/test.h"

#include <linux/perf_event.h>

#define FIELD(name) PERF_SAMPLE_##name

/* A sample with every field of varying size, each followed by one that we read. */
static const struct perf_event full_event = {
    .sample_type = FIELD(IDENTIFIER) | FIELD(IP) | FIELD(TID) | FIELD(TIME) | FIELD(ADDR) |
                   FIELD(CPU) | FIELD(PERIOD) | FIELD(READ) | FIELD(CALLCHAIN) | FIELD(RAW) |
                   FIELD(BRANCH_STACK) | FIELD(REGS_USER) | FIELD(STACK_USER),
    .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED,
    .branch_sample_type = 1 << 17 | 1 << 19,
    .sample_regs_user = 0x180};

/* clang-format off */
static const uint64_t full_sample[] = {
    1, 0x1234, 7 | UINT64_C(8) << 32, 99, 0, 0, 5000, /* Up to the period. */
    2, 0, 10, 1, 20, 2,                               /* Two counters. */
    2, PERF_CONTEXT_USER, 0x1234,                     /* The chain. */
    4,                                                /* Four raw bytes. */
    1, 3, 0xa, 0xb, 0, 6,                             /* An index, a branch and its counters. */
    PERF_SAMPLE_REGS_ABI_64, 0x7000, 0x1234,
    16, 0x55, 0x66, 8,                                /* A stack, half of it valid. */
};
/* clang-format on */

static bool decode(size_t size, struct perf_record *record) {
  static uint8_t body[sizeof full_sample];
  for (size_t i = 0; i < COUNT_OF(full_sample); i++)
    store_le64(body + (i * 8), full_sample[i]);
  struct perf_event event = full_event;
  struct perf_recording recording = {.events = {&event, 1, 1}};
  struct perf_raw_record raw = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 0, {body, size}};
  return perf_record_decode(&recording, &raw, record);
}

TEST(a_sample_is_decoded_past_each_field_of_varying_size) {
  struct perf_record record;
  ck_assert(decode(sizeof full_sample, &record));
  const struct perf_sample *sample = &record.sample;
  ck_assert(record.pid == 7 && record.tid == 8 && sample->ip == 0x1234 && sample->period == 5000);
  ck_assert(sample->chain_length == 2 && load_le64(sample->chain + 8) == 0x1234);
  struct perf_branch branch;
  ck_assert(sample->branch_count == 1 && perf_sample_branch(sample, 0, &branch));
  ck_assert(branch.from == 0xa && branch.to == 0xb);
  ck_assert(sample->register_mask == 0x180 && load_le64(sample->registers) == 0x7000);
  ck_assert(sample->stack.size == 8 && load_le64(sample->stack.data) == 0x55);
}

TEST(a_sample_cut_anywhere_is_refused) {
  struct perf_record record;
  size_t whole_size = sizeof full_sample;
  for (size_t size = 0; size < whole_size; size++)
    ck_assert(!decode(size, &record));
}
