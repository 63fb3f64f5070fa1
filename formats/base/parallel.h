/* Running independent tasks on several threads. */
#pragma once

#include "formats/base/compiler.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PARALLEL_MAX_THREADS = 256 };

/* How many threads `requested` stands for: 0 asks for one per usable core. */
unsigned parallel_thread_count(unsigned requested);

/* Calls task(context, i, worker) for each i below `count`, handing them out in order, and returns
 * when all are done. `worker` is below parallel_thread_count(threads), and no two tasks run at
 * once with the same one. The caller is a worker too, so this works when no thread can be had.
 * A task may call this again, and threads that are free then join in. */
void parallel_for(unsigned threads, size_t count,
                  void (*task)(void *context, size_t index, unsigned worker), void *context);

/* While a team exists, the calls of parallel_for on the thread that created it share its threads,
 * rather than start and end their own. Null if the thread has one already. That same thread
 * destroys it, which ends the others. */
struct parallel_team *parallel_team_create(void);
void parallel_team_destroy(struct parallel_team *team);

/* Lets numbered pieces of work on several threads do one of their steps one at a time, in order. */
struct turns {
  pthread_mutex_t mutex;
  pthread_cond_t passed;
  atomic_size_t current;
};

#define TURNS_INITIALIZER {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0}

/* Returns when every piece before `index` has passed its turn. */
void turns_wait(struct turns *turns, size_t index);
void turns_pass(struct turns *turns);
