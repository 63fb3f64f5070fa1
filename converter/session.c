#include "converter/session.h"

#include <string.h>

struct error *session_init(struct session *session, const struct job *job, enum audience audience) {
  *session = (struct session){.job = job, .audience = audience};
  for (size_t i = 0; i < job->binaries.count; i++)
    session_depend_on(session, job->binaries.items[i]);
  return binary_set_init(&session->binaries, job);
}

void session_deinit(struct session *session) {
  stream_close(session->first_stream);
  code_table_deinit(&session->code);
  binary_set_deinit(&session->binaries);
  vec_deinit(&session->module_binaries);
  vec_deinit(&session->stats.skipped);
  vec_deinit(&session->stats.modules);
  interner_deinit(&session->files_used);
  arena_deinit(&session->arena);
  *session = (struct session){0};
}

void session_depend_on(struct session *session, const char *path) {
  interner_add(&session->files_used, path, strlen(path));
}

void session_bind(struct session *session, uint32_t module, struct binary *binary) {
  while (session->module_binaries.count <= module)
    vec_push(&session->module_binaries, NULL);
  if (session->module_binaries.items[module] == binary)
    return;
  session->module_binaries.items[module] = binary;
  const char *path = object_path(binary->object);
  session_depend_on(session, path);
  if (!*session->code.modules.items[module].path)
    session->code.modules.items[module].path = interner_string(&session->code.strings, path);
}

struct binary *session_binary_of(const struct session *session, uint32_t module) {
  return module < session->module_binaries.count ? session->module_binaries.items[module] : NULL;
}
