/* Running independent tasks on several threads. */
#pragma once

#include "formats/base/compiler.h"

enum { PARALLEL_MAX_THREADS = 256 };

/* How many threads `requested` stands for: 0 asks for one per usable core. */
unsigned parallel_thread_count(unsigned requested);

/* Calls task(context, i, worker) for each i below `count`, handing them out in order, and returns
 * when all are done. `worker` is below parallel_thread_count(threads), and no two tasks run at
 * once with the same one. The caller is a worker too, so this works when no thread can be had. */
void parallel_for(unsigned threads, size_t count,
                  void (*task)(void *context, size_t index, unsigned worker), void *context);
