#include "converter/samples/tasks.h"

#include <inttypes.h>
#include <stdio.h>

static void release_space(struct tasks *tasks, struct shared_space **holder) {
  struct shared_space *shared = *holder;
  *holder = NULL;
  if (!shared || --shared->users)
    return;
  tasks->mapping_count -= shared->space.mappings.count;
  address_space_deinit(&shared->space);
  free(shared);
}

void tasks_deinit(struct tasks *tasks) {
  for (size_t i = 0; i < tasks->list.count; i++)
    release_space(tasks, &tasks->list.items[i].space);
  release_space(tasks, &tasks->kernel);
  vec_deinit(&tasks->list);
  interner_deinit(&tasks->ids);
  interner_deinit(&tasks->names);
}

uint32_t tasks_find(struct tasks *tasks, uint32_t id) {
  for (size_t i = 0; i < COUNT_OF(tasks->recent) && tasks->list.count; i++) {
    if (tasks->list.items[tasks->recent[i]].id == id)
      return tasks->recent[i];
  }
  uint32_t number = interner_add(&tasks->ids, &id, sizeof id);
  if (number == tasks->list.count)
    vec_push(&tasks->list, (struct task){.id = id, .name = NO_INDEX, .process = NO_INDEX});
  tasks->recent[1] = tasks->recent[0];
  tasks->recent[0] = number;
  return number;
}

/* The result lasts until another task is added. */
static struct task *task_of(struct tasks *tasks, uint32_t id) {
  uint32_t number = tasks_find(tasks, id);
  return &tasks->list.items[number];
}

uint32_t tasks_name_of(struct tasks *tasks, uint32_t thread) {
  struct task *task = &tasks->list.items[thread];
  if (task->name == NO_INDEX) {
    /* As perf names them. The idle task has no COMM record. */
    char name[sizeof ":-2147483648"] = "swapper";
    if (task->id)
      (void)snprintf(name, sizeof name, ":%" PRId32, (int32_t)task->id);
    task->name = interner_add(&tasks->names, name, strlen(name));
  }
  return task->name;
}

const struct shared_space *tasks_space(struct tasks *tasks, uint32_t pid, enum perf_mode mode) {
  if (mode == PERF_MODE_USER)
    return task_of(tasks, pid)->space;
  return mode == PERF_MODE_KERNEL ? tasks->kernel : NULL;
}

static int compare_by_overlap(const void *left, const void *right) {
  const struct mapping *a = left, *b = right;
  return (a->start >= b->end) - (a->end <= b->start);
}

static bool overlaps(const struct shared_space *shared, const struct mapping *mapping) {
  return shared && bsearch(mapping, shared->space.mappings.items, shared->space.mappings.count,
                           sizeof *mapping, compare_by_overlap);
}

static struct shared_space *unshare_space(struct tasks *tasks, struct shared_space **holder) {
  if (*holder && (*holder)->users == 1)
    return *holder;
  struct shared_space *own = memory_zeroed(1, sizeof *own);
  own->users = 1;
  if (*holder)
    address_space_init_copy(&own->space, &(*holder)->space);
  tasks->mapping_count += own->space.mappings.count;
  release_space(tasks, holder);
  return *holder = own;
}

struct error *tasks_map(struct tasks *tasks, uint32_t pid, enum perf_mode mode,
                        struct mapping mapping) {
  struct shared_space **holder =
      mode == PERF_MODE_KERNEL ? &tasks->kernel : &task_of(tasks, pid)->space;
  if (mapping.start >= mapping.end || (mapping.module == NO_INDEX && !overlaps(*holder, &mapping)))
    return NULL;
  struct shared_space *own = unshare_space(tasks, holder);
  own->version = ++tasks->last_version;
  tasks->mapping_count -= own->space.mappings.count;
  address_space_map(&own->space, mapping);
  tasks->mapping_count += own->space.mappings.count;
  if (own->space.mappings.count <= TASKS_MAX_MAPPINGS_EACH &&
      tasks->mapping_count <= TASKS_MAX_MAPPINGS)
    return NULL;
  return error_create("it has more than %d mappings in one process or %d in all, which are the "
                      "limits; record fewer processes, or for a shorter time",
                      TASKS_MAX_MAPPINGS_EACH, TASKS_MAX_MAPPINGS);
}

static void stop_thread(struct tasks *tasks, struct task *thread) {
  uint32_t process = thread->process;
  thread->process = NO_INDEX;
  if (process == NO_INDEX || --tasks->list.items[process].running_threads)
    return;
  uint32_t *slot = &tasks->ended[tasks->ended_count % TASKS_ENDED_KEPT];
  struct task *oldest = &tasks->list.items[*slot];
  if (tasks->ended_count++ >= TASKS_ENDED_KEPT && *slot != process && !oldest->running_threads)
    release_space(tasks, &oldest->space);
  *slot = process;
}

static struct task *start_thread(struct tasks *tasks, const struct perf_record *record) {
  uint32_t process = tasks_find(tasks, record->pid);
  struct task *thread = task_of(tasks, record->tid);
  if (thread->process != process) {
    stop_thread(tasks, thread);
    thread->process = process;
    tasks->list.items[process].running_threads++;
  }
  return thread;
}

void tasks_rename(struct tasks *tasks, const struct perf_record *comm) {
  uint32_t name = interner_add(&tasks->names, comm->comm.name, strlen(comm->comm.name));
  start_thread(tasks, comm)->name = name;
  if (comm->comm.is_exec)
    release_space(tasks, &task_of(tasks, comm->pid)->space);
}

void tasks_fork(struct tasks *tasks, const struct perf_record *fork) {
  uint32_t name = task_of(tasks, fork->fork.ptid)->name;
  struct task *thread = start_thread(tasks, fork);
  if (fork->fork.is_made_up)
    return;
  thread->name = name;
  if (fork->pid == fork->fork.ppid || fork->pid != fork->tid)
    return;
  struct shared_space *inherited = task_of(tasks, fork->fork.ppid)->space;
  if (inherited)
    inherited->users++;
  /* The pid may have been in use before. */
  struct task *child = task_of(tasks, fork->pid);
  release_space(tasks, &child->space);
  child->space = inherited;
}

void tasks_exit(struct tasks *tasks, const struct perf_record *exit) {
  stop_thread(tasks, task_of(tasks, exit->tid));
}
