#include "symbolize/debuginfod.h"

#include "symbolize/shared_library.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct client_api {
  __typeof__(debuginfod_begin) *debuginfod_begin;
  __typeof__(debuginfod_find_debuginfo) *debuginfod_find_debuginfo;
  __typeof__(debuginfod_end) *debuginfod_end;
};

static const struct library_function functions[] = {
    LIBRARY_FUNCTION(struct client_api, debuginfod_begin),
    LIBRARY_FUNCTION(struct client_api, debuginfod_find_debuginfo),
    LIBRARY_FUNCTION(struct client_api, debuginfod_end),
};

struct error *debuginfod_fetch(const struct build_id *build_id, char **path) {
  const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
  if (!urls || !*urls)
    return error_create(DEBUGINFOD_URLS_ENV_VAR " is not set");
  struct client_api api;
  struct error *err =
      shared_library_load("libdebuginfod.so.1", functions, COUNT_OF(functions), &api);
  if (err)
    return err;
  debuginfod_client *client = api.debuginfod_begin();
  if (!client)
    return error_create("libdebuginfod cannot start");
  int fd = api.debuginfod_find_debuginfo(client, build_id->bytes, build_id->size, path);
  api.debuginfod_end(client);
  if (fd >= 0) {
    close(fd);
    return NULL;
  }
  errno = -fd;
  return errno == ENOENT ? error_create("no server has it")
                         : error_from_errno("the request failed");
}
