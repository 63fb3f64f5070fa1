#include "symbolize/shared_library.h"

#include <dlfcn.h>
#include <string.h>

struct error *shared_library_load(const char *soname, const struct library_function *functions,
                                  size_t count, void *pointers) {
  void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    return error_create("cannot load %s: %s", soname, dlerror());
  for (size_t i = 0; i < count; i++) {
    void *function = dlsym(library, functions[i].name);
    if (!function)
      return error_create("%s lacks the function %s", soname, functions[i].name);
    memcpy((char *)pointers + functions[i].offset, (const void *)&function, sizeof function);
  }
  return NULL;
}
