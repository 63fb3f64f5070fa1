#include "formats/base/parallel.h"

#include "formats/base/memory.h"

#include <sched.h>

enum { POLLS_BEFORE_SLEEP = 200000 };

struct work {
  void (*task)(void *context, size_t index, unsigned worker);
  void *context;
  size_t count;
  unsigned depth; /* 1, unless a task of other work started it. */
  atomic_size_t next_index;
  unsigned workers, wanted_workers, helping; /* The team's mutex guards these. */
  struct work *older;
};

struct parallel_team {
  pthread_mutex_t mutex;
  pthread_cond_t called, changed; /* For idle threads, and for those that wait for their helpers. */
  atomic_size_t changes;
  struct work *newest_work;
  bool is_dismissed;
  cpu_set_t usable_cores;
  size_t thread_count;
  pthread_t threads[PARALLEL_MAX_THREADS];
};

static _Thread_local struct parallel_team *own_team;
static _Thread_local unsigned own_depth; /* That of the work whose task this thread is in. */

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
    if (atomic_load(counter) >= value)
      return;
  pthread_mutex_lock(mutex);
  while (atomic_load(counter) < value)
    pthread_cond_wait(changed, mutex);
  pthread_mutex_unlock(mutex);
}

static void run_tasks(struct work *work, unsigned worker) {
  unsigned outer_depth = own_depth;
  own_depth = work->depth;
  for (size_t i; (i = atomic_fetch_add(&work->next_index, 1)) < work->count;)
    work->task(work->context, i, worker);
  own_depth = outer_depth;
}

/* This and the next are called with the team's mutex held. */
static void note_change(struct parallel_team *team) {
  atomic_fetch_add(&team->changes, 1);
  pthread_cond_broadcast(&team->changed);
}

/* Runs tasks of some work that is deeper than `depth`. False if there is none to join. */
static bool help_once(struct parallel_team *team, unsigned depth) {
  struct work *work = team->newest_work;
  while (work && (work->depth <= depth || work->workers == work->wanted_workers ||
                  atomic_load(&work->next_index) >= work->count))
    work = work->older;
  if (!work)
    return false;
  unsigned worker = work->workers++;
  work->helping++;
  pthread_mutex_unlock(&team->mutex);
  run_tasks(work, worker);
  pthread_mutex_lock(&team->mutex);
  if (!--work->helping)
    note_change(team);
  return true;
}

static void *help(void *argument) {
  struct parallel_team *team = own_team = argument;
  (void)sched_setaffinity(0, sizeof team->usable_cores, &team->usable_cores);
  pthread_mutex_lock(&team->mutex);
  while (!team->is_dismissed)
    if (!help_once(team, 0))
      pthread_cond_wait(&team->called, &team->mutex);
  pthread_mutex_unlock(&team->mutex);
  return NULL;
}

struct parallel_team *parallel_team_create(void) {
  if (own_team)
    return NULL;
  own_team = memory_array(1, sizeof *own_team);
  *own_team = (struct parallel_team){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                     PTHREAD_COND_INITIALIZER, .newest_work = NULL};
  (void)sched_getaffinity(0, sizeof own_team->usable_cores, &own_team->usable_cores);
  return own_team;
}

void parallel_team_destroy(struct parallel_team *team) {
  if (!team)
    return;
  pthread_mutex_lock(&team->mutex);
  team->is_dismissed = true;
  pthread_mutex_unlock(&team->mutex);
  pthread_cond_broadcast(&team->called);
  for (size_t i = 0; i < team->thread_count; i++)
    pthread_join(team->threads[i], NULL);
  free(team);
  own_team = NULL;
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

static void offer(struct parallel_team *team, struct work *work) {
  pthread_mutex_lock(&team->mutex);
  work->older = team->newest_work;
  team->newest_work = work;
  note_change(team);
  while (team->thread_count + 1 < work->wanted_workers && add_thread(team)) {
  }
  pthread_mutex_unlock(&team->mutex);
  pthread_cond_broadcast(&team->called);
}

/* Returns when the helpers have, and meanwhile helps with the work that their tasks start. */
static void withdraw(struct parallel_team *team, struct work *work) {
  pthread_mutex_lock(&team->mutex);
  struct work **link = &team->newest_work;
  while (*link != work)
    link = &(*link)->older;
  *link = work->older;
  while (work->helping) {
    if (help_once(team, work->depth))
      continue;
    size_t seen = atomic_load(&team->changes);
    pthread_mutex_unlock(&team->mutex);
    wait_for(&team->changes, seen + 1, &team->changed, &team->mutex);
    pthread_mutex_lock(&team->mutex);
  }
  pthread_mutex_unlock(&team->mutex);
}

void parallel_for(unsigned threads, size_t count,
                  void (*task)(void *context, size_t index, unsigned worker), void *context) {
  unsigned wanted = count > 1 ? (unsigned)MIN(parallel_thread_count(threads), count) : 1;
  struct work work = {task, context, count, own_depth + 1, .workers = 1, .wanted_workers = wanted};
  if (wanted == 1) {
    run_tasks(&work, 0);
    return;
  }
  struct parallel_team *new_team = parallel_team_create();
  offer(own_team, &work);
  run_tasks(&work, 0);
  withdraw(own_team, &work);
  parallel_team_destroy(new_team);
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
