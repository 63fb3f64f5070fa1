#include "formats/base/destination.h"

#include "formats/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINK_HOPS = 40, MAX_NAME_ATTEMPTS = 100, NEW_FILE_MODE = 0666, SEND_SIZE = 1 << 30 };

/* The open descriptor that `path` stands for, or -1. A file that it is redirected to is the
 * shell's, and must not be replaced. */
static int named_descriptor(const char *path) {
  if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
    return STDOUT_FILENO;
  if (strcmp(path, "/dev/stderr") == 0)
    return STDERR_FILENO;
  static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
  for (size_t i = 0; i < COUNT_OF(folders); i++) {
    size_t length = strlen(folders[i]);
    if (strncmp(path, folders[i], length) != 0)
      continue;
    char *end;
    unsigned long number = strtoul(path + length, &end, 10);
    if (end != path + length && !*end && number <= INT_MAX)
      return (int)number;
  }
  return -1;
}

static char *beside(const char *path, const char *name) {
  char *copy = memory_string(path);
  char *joined = memory_printf("%s/%s", dirname(copy), name);
  free(copy);
  return joined;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path) {
  char *current = memory_string(path);
  for (int hop = 0; hop < MAX_LINK_HOPS; hop++) {
    char target[PATH_MAX + 1] = "";
    if (readlink(current, target, PATH_MAX) < 0)
      break;
    char *next = target[0] == '/' ? memory_string(target) : beside(current, target);
    free(current);
    current = next;
  }
  return current;
}

static int open_unnamed(struct destination *destination) {
  char *folder = beside(destination->final_path, ".");
  int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_FILE_MODE);
  destination->can_link = fd >= 0;
  /* NFS and its like have no unnamed files: collect the bytes elsewhere, and copy them at the end.
   */
  FILE *spool = fd < 0 && errno == EOPNOTSUPP && access(folder, W_OK) == 0 ? tmpfile() : NULL;
  if (spool) {
    fd = fcntl(fileno(spool), F_DUPFD_CLOEXEC, 0);
    (void)fclose(spool);
  }
  free(folder);
  return fd;
}

struct error *destination_open(struct destination *destination, const char *path) {
  *destination = (struct destination){.fd = -1};
  int descriptor = named_descriptor(path);
  struct stat status;
  if (descriptor >= 0) {
    destination->fd = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
  } else if (access(path, W_OK) == 0 || (errno == ENOENT && *path)) {
    destination->final_path = follow_links(path);
    destination->fd = open_unnamed(destination);
  }
  return destination->fd < 0 ? error_from_errno("cannot be written") : NULL;
}

struct error *destination_write(struct destination *destination, const void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count =
        TEMP_FAILURE_RETRY(write(destination->fd, (const char *)data + done, size - done));
    if (count < 0)
      return error_from_errno("cannot be written");
    done += (size_t)count;
  }
  return NULL;
}

static bool link_as(const struct destination *destination, const char *name) {
  char *source = memory_printf("/proc/self/fd/%d", destination->fd);
  bool linked =
      destination->can_link && linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  free(source);
  return linked;
}

static bool copy_as(const struct destination *destination, const char *name) {
  int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
  if (fd < 0)
    return false;
  off_t offset = 0;
  ssize_t count = 1;
  while (count > 0)
    count = sendfile(fd, destination->fd, &offset, SEND_SIZE);
  int code = count < 0 ? errno : 0;
  if (close(fd) != 0)
    code = errno;
  if (!code)
    return true;
  unlink(name);
  errno = code;
  return false;
}

/* Gives the file a new name beside its final one, or returns null. */
static char *name_temporarily(const struct destination *destination) {
  for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
    char base[64];
    (void)snprintf(base, sizeof base, ".profconv-%d-%d", gettid(), attempt);
    char *name = beside(destination->final_path, base);
    if (link_as(destination, name) || copy_as(destination, name))
      return name;
    bool taken = errno == EEXIST;
    free(name);
    if (!taken)
      break;
  }
  return NULL;
}

struct error *destination_publish(struct destination *destination) {
  const char *path = destination->final_path;
  if (!path || link_as(destination, path))
    return NULL;

  /* Replacing a file takes a second name for a moment. No signal may end the process meanwhile. */
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  char *name = name_temporarily(destination);
  struct stat old;
  if (name && stat(path, &old) == 0)
    (void)chmod(name, old.st_mode & ACCESSPERMS);
  struct error *err =
      name && rename(name, path) == 0 ? NULL : error_from_errno("cannot be written");
  if (err && name)
    unlink(name);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  free(name);
  return err;
}

void destination_close(struct destination *destination) {
  if (destination->fd >= 0)
    close(destination->fd);
  free(destination->final_path);
  *destination = (struct destination){.fd = -1};
}
