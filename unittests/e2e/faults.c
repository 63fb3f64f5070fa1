/* Preloaded into profconv, to make one thing go wrong at an exact moment. FAULT says which, and the
 * file "fault-happened" shows that the moment came.
 *
 *   full-disk     a write to a regular file takes half of its bytes, and the later ones none
 *   signal:N      signal N arrives in the middle of the first write to a regular file
 *   no-threads    pthread_create fails
 *   shrink:PATH   that file is cut in half just before its first read, or to nothing once mapped */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What follows `name` in FAULT, or null if that is another fault. */
static const char *fault(const char *name) {
  const char *chosen = getenv("FAULT");
  return chosen && strncmp(chosen, name, strlen(name)) == 0 ? chosen + strlen(name) : NULL;
}

static bool happens_for_the_first_time(void) {
  int fd = open("fault-happened", O_WRONLY | O_CREAT | O_EXCL, 0666);
  return fd >= 0 && close(fd) == 0;
}

ssize_t write(int fd, const void *data, size_t size) {
  struct stat status;
  if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
    if (fault("signal:") && happens_for_the_first_time()) {
      syscall(SYS_write, fd, data, size / 2);
      kill(getpid(), atoi(fault("signal:")));
    }
    if (fault("full-disk") && !happens_for_the_first_time()) {
      errno = ENOSPC;
      return -1;
    }
    if (fault("full-disk"))
      size /= 2;
  }
  return syscall(SYS_write, fd, data, size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
  if (fault("no-threads")) {
    happens_for_the_first_time();
    return EAGAIN;
  }
  __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
  return real(thread, attributes, start, argument);
}

static void shrink(int fd, bool to_nothing) {
  const char *path = fd >= 0 ? fault("shrink:") : NULL;
  struct stat named, opened;
  if (path && stat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
      named.st_ino == opened.st_ino && happens_for_the_first_time() &&
      truncate(path, to_nothing ? 0 : named.st_size / 2) != 0)
    abort();
}

ssize_t pread(int fd, void *data, size_t size, off_t offset) {
  shrink(fd, false);
  return syscall(SYS_pread64, fd, data, size, offset);
}

void *mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset) {
  void *mapping = (void *)syscall(SYS_mmap, addr, size, protection, flags, fd, offset);
  shrink(fd, true);
  return mapping;
}
