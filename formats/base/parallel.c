#include "formats/base/parallel.h"

#include "formats/base/memory.h"

#include <sched.h>

enum { POLLS_BEFORE_SLEEP = 200000 };

struct work {
  void (*task)(void *context, size_t index, unsigned worker);
  void *context;
  size_t count;
  atomic_size_t next_index;
  unsigned workers, wanted_workers; /* The team's mutex guards these. */
};

struct parallel_team {
  pthread_mutex_t mutex;
  pthread_cond_t called, returned;
  struct work *work; /* Null when there is none left to join. */
  bool is_dismissed;
  atomic_size_t helping; /* Threads that joined the work and have not returned. */
  cpu_set_t usable_cores;
  size_t thread_count;
  pthread_t threads[PARALLEL_MAX_THREADS];
};

/* Null while this thread has no team, or runs a task. */
static _Thread_local struct parallel_team *idle_team;

unsigned parallel_thread_count(unsigned requested) {
  cpu_set_t usable;
  if (!requested && sched_getaffinity(0, sizeof usable, &usable) == 0)
    requested = (unsigned)CPU_COUNT(&usable);
  return MIN(MAX(requested, 1U), (unsigned)PARALLEL_MAX_THREADS);
}

/* Most waits are shorter than the time it takes to wake a thread that sleeps. Yielding instead
 * would lose the processor for a whole time slice on a busy machine. */
static void wait_for(const atomic_size_t *counter, size_t value, pthread_cond_t *changed,
                     pthread_mutex_t *mutex) {
  for (int i = 0; i < POLLS_BEFORE_SLEEP; i++)
    if (atomic_load(counter) == value)
      return;
  pthread_mutex_lock(mutex);
  while (atomic_load(counter) != value)
    pthread_cond_wait(changed, mutex);
  pthread_mutex_unlock(mutex);
}

static void run_tasks(struct work *work, unsigned worker) {
  for (size_t i; (i = atomic_fetch_add(&work->next_index, 1)) < work->count;)
    work->task(work->context, i, worker);
}

static void *help(void *argument) {
  struct parallel_team *team = argument;
  (void)sched_setaffinity(0, sizeof team->usable_cores, &team->usable_cores);
  pthread_mutex_lock(&team->mutex);
  while (!team->is_dismissed) {
    struct work *work = team->work;
    if (!work || work->workers == work->wanted_workers) {
      pthread_cond_wait(&team->called, &team->mutex);
      continue;
    }
    unsigned worker = work->workers++;
    atomic_fetch_add(&team->helping, 1);
    pthread_mutex_unlock(&team->mutex);
    run_tasks(work, worker);
    pthread_mutex_lock(&team->mutex);
    atomic_fetch_sub(&team->helping, 1);
    pthread_cond_signal(&team->returned);
  }
  pthread_mutex_unlock(&team->mutex);
  return NULL;
}

struct parallel_team *parallel_team_create(void) {
  if (idle_team)
    return NULL;
  idle_team = memory_array(1, sizeof *idle_team);
  *idle_team = (struct parallel_team){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                      PTHREAD_COND_INITIALIZER, .work = NULL};
  (void)sched_getaffinity(0, sizeof idle_team->usable_cores, &idle_team->usable_cores);
  return idle_team;
}

static void announce(struct parallel_team *team, struct work *work, bool is_dismissed) {
  pthread_mutex_lock(&team->mutex);
  team->work = work;
  team->is_dismissed = is_dismissed;
  pthread_mutex_unlock(&team->mutex);
  if (work || is_dismissed)
    pthread_cond_broadcast(&team->called);
}

void parallel_team_destroy(struct parallel_team *team) {
  if (!team)
    return;
  announce(team, NULL, true);
  for (size_t i = 0; i < team->thread_count; i++)
    pthread_join(team->threads[i], NULL);
  free(team);
  idle_team = NULL;
}

/* Linux may start a thread on the core of its busy creator, and move it only several milliseconds
 * later. So it starts with that core forbidden, and then allows it again. */
static bool add_thread(struct parallel_team *team) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  cpu_set_t others = team->usable_cores;
  CPU_CLR((size_t)sched_getcpu(), &others);
  if (CPU_COUNT(&others))
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  bool started = pthread_create(&team->threads[team->thread_count], &attributes, help, team) == 0;
  pthread_attr_destroy(&attributes);
  team->thread_count += started;
  return started;
}

void parallel_for(unsigned threads, size_t count,
                  void (*task)(void *context, size_t index, unsigned worker), void *context) {
  unsigned wanted = count > 1 ? (unsigned)MIN(parallel_thread_count(threads), count) : 1;
  struct work work = {task, context, count, .workers = 1, .wanted_workers = wanted};
  if (wanted == 1) {
    run_tasks(&work, 0);
    return;
  }
  struct parallel_team *own_team = parallel_team_create();
  struct parallel_team *team = idle_team;
  idle_team = NULL;
  announce(team, &work, false);
  while (team->thread_count + 1 < wanted && add_thread(team)) {
  }
  run_tasks(&work, 0);
  announce(team, NULL, false);
  wait_for(&team->helping, 0, &team->returned, &team->mutex);
  idle_team = team;
  parallel_team_destroy(own_team);
}

void turns_wait(struct turns *turns, size_t index) {
  wait_for(&turns->current, index, &turns->passed, &turns->mutex);
}

void turns_pass(struct turns *turns) {
  pthread_mutex_lock(&turns->mutex);
  atomic_fetch_add(&turns->current, 1);
  pthread_cond_broadcast(&turns->passed);
  pthread_mutex_unlock(&turns->mutex);
}
