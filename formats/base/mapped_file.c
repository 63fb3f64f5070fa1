#include "formats/base/mapped_file.h"

#include "formats/base/parallel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *not_regular(const char *path, const struct stat *status) {
  return error_create("%s: is %s; name a regular file", path,
                      S_ISDIR(status->st_mode) ? "a folder" : "a pipe, socket or device");
}

struct error *regular_file_open(const char *path, int *fd, uint64_t *size) {
  /* Merely opening a device can have effects, so look first, and again in case of a swap. */
  struct stat status;
  if (stat(path, &status) != 0)
    return error_from_errno("%s", path);
  if (!S_ISREG(status.st_mode))
    return not_regular(path, &status);
  *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (*fd < 0)
    return error_from_errno("%s", path);
  if (fstat(*fd, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(*fd);
    return not_regular(path, &status);
  }
  *size = (uint64_t)status.st_size;
  return NULL;
}

struct error *mapped_file_open(const char *path, struct bytes *contents) {
  *contents = (struct bytes){0};
  int fd = -1;
  uint64_t size = 0;
  struct error *err = regular_file_open(path, &fd, &size);
  if (err)
    return err;
  void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
  if (data == MAP_FAILED)
    err = error_from_errno("%s", path);
  else
    *contents = (struct bytes){data, size};
  close(fd);
  return err;
}

enum { BYTES_PER_TASK = 2 << 20 };

static void release_part(void *context, size_t task, unsigned worker) {
  (void)worker;
  const struct bytes *contents = context;
  size_t start = task * BYTES_PER_TASK;
  (void)madvise((void *)(contents->data + start),
                MIN(contents->size - start, (size_t)BYTES_PER_TASK), MADV_DONTNEED);
}

void mapped_file_release(struct bytes contents, unsigned threads) {
  parallel_for(contents.size < 4 * BYTES_PER_TASK ? 1 : threads,
               howmany(contents.size, BYTES_PER_TASK), release_part, &contents);
}

void mapped_file_close(struct bytes *contents) {
  if (contents->size)
    munmap((void *)contents->data, contents->size);
  *contents = (struct bytes){0};
}
