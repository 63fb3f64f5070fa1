#include "formats/base/parallel.h"

#include <sched.h>

enum { POLLS_BEFORE_SLEEP = 200000 };

struct work {
  void (*task)(void *context, size_t index, unsigned worker);
  void *context;
  size_t count;
  atomic_size_t next_index;
  atomic_uint next_worker;
};

unsigned parallel_thread_count(unsigned requested) {
  cpu_set_t usable;
  if (!requested && sched_getaffinity(0, sizeof usable, &usable) == 0)
    requested = (unsigned)CPU_COUNT(&usable);
  return MIN(MAX(requested, 1U), (unsigned)PARALLEL_MAX_THREADS);
}

static void *run_tasks(void *argument) {
  struct work *work = argument;
  unsigned worker = atomic_fetch_add(&work->next_worker, 1);
  for (size_t i; (i = atomic_fetch_add(&work->next_index, 1)) < work->count;)
    work->task(work->context, i, worker);
  return NULL;
}

void parallel_for(unsigned threads, size_t count,
                  void (*task)(void *context, size_t index, unsigned worker), void *context) {
  struct work work = {.task = task, .context = context, .count = count};
  size_t wanted = count > 1 ? MIN(parallel_thread_count(threads), count) - 1 : 0;
  pthread_t others[PARALLEL_MAX_THREADS];
  size_t started = 0;
  while (started < wanted && pthread_create(&others[started], NULL, run_tasks, &work) == 0)
    started++;
  run_tasks(&work);
  while (started)
    pthread_join(others[--started], NULL);
}

void turns_wait(struct turns *turns, size_t index) {
  /* Most waits are shorter than the time it takes to wake a thread that sleeps. Yielding instead
   * would lose the processor for a whole time slice on a busy machine. */
  for (int i = 0; i < POLLS_BEFORE_SLEEP; i++)
    if (atomic_load(&turns->current) == index)
      return;
  pthread_mutex_lock(&turns->mutex);
  while (atomic_load(&turns->current) != index)
    pthread_cond_wait(&turns->passed, &turns->mutex);
  pthread_mutex_unlock(&turns->mutex);
}

void turns_pass(struct turns *turns) {
  pthread_mutex_lock(&turns->mutex);
  atomic_fetch_add(&turns->current, 1);
  pthread_cond_broadcast(&turns->passed);
  pthread_mutex_unlock(&turns->mutex);
}
