#include "formats/base/parallel.h"

#include "unittests/test.h"

enum { TASKS = 200, THREADS = 4 };

struct tally {
  unsigned threads;
  bool nests;
  atomic_uint runs[TASKS];
  atomic_bool is_busy[THREADS];
  atomic_bool went_wrong;
};

static void count_runs(unsigned threads, bool nests);

static void count_run(void *context, size_t index, unsigned worker) {
  struct tally *tally = context;
  if (worker >= tally->threads || atomic_exchange(&tally->is_busy[worker], true)) {
    tally->went_wrong = true;
    return;
  }
  tally->runs[index]++;
  if (tally->nests && index % 50 == 0)
    count_runs(2, false);
  tally->is_busy[worker] = false;
}

static void count_runs(unsigned threads, bool nests) {
  struct tally tally = {.threads = threads, .nests = nests};
  parallel_for(threads, TASKS, count_run, &tally);
  bool each_ran_once = true;
  for (size_t i = 0; i < TASKS; i++)
    each_ran_once &= tally.runs[i] == 1;
  ck_assert(each_ran_once && !tally.went_wrong);
}

TEST(each_task_runs_once_with_a_worker_of_its_own) {
  for (unsigned threads = 1; threads <= THREADS; threads++)
    count_runs(threads, true);
}

TEST(a_team_serves_calls_that_want_fewer_threads_or_are_nested) {
  struct parallel_team *team = parallel_team_create();
  ck_assert_ptr_null(parallel_team_create());
  for (unsigned round = 0; round < 100; round++)
    count_runs(THREADS - (round % THREADS), round % 10 == 0);
  parallel_team_destroy(team);
}

struct meeting {
  pthread_barrier_t barrier;
  atomic_uint guests;
  bool caller_hosts;
};

/* Returns only when two threads are in it. */
static void meet(void *context, size_t index, unsigned worker) {
  (void)index, (void)worker;
  struct meeting *meeting = context;
  pthread_barrier_wait(&meeting->barrier);
  meeting->guests++;
}

static void start_meeting(void *context, size_t index, unsigned worker) {
  (void)index;
  struct meeting *meeting = context;
  pthread_barrier_wait(&meeting->barrier);
  if ((worker == 0) == meeting->caller_hosts)
    parallel_for(2, 2, meet, meeting);
}

TEST(a_thread_that_is_done_joins_the_work_that_another_task_starts) {
  for (unsigned round = 0; round < 50; round++) {
    struct meeting meeting = {.caller_hosts = round % 2};
    pthread_barrier_init(&meeting.barrier, NULL, 2);
    parallel_for(2, 2, start_meeting, &meeting);
    ck_assert_uint_eq(meeting.guests, 2);
    pthread_barrier_destroy(&meeting.barrier);
  }
}
