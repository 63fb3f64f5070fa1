#include "symbolize/demangle.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* libstdc++'s __cxa_demangle spells templates, lambdas and clones differently from llvm-symbolizer,
 * and llvm-c has no demangler. But LLVM's own entry points take and return only what C can express,
 * so they are declared here by their linkage names. Each returns null or a string to free. */
struct string_view {
  size_t size;
  const char *data;
};
#define STRING_VIEW "St17basic_string_viewIcSt11char_traitsIcEE"
char *llvm_demangle_itanium(struct string_view name,
                            bool with_parameters) __asm__("_ZN4llvm15itaniumDemangleE" STRING_VIEW
                                                          "b");
char *llvm_demangle_rust(struct string_view name) __asm__("_ZN4llvm12rustDemangleE" STRING_VIEW);
char *llvm_demangle_d(struct string_view name) __asm__("_ZN4llvm13dlangDemangleE" STRING_VIEW);

static char *demangle_by_prefix(struct string_view name) {
  if (strncmp(name.data, "_Z", 2) == 0 || strncmp(name.data, "___Z", 4) == 0)
    return llvm_demangle_itanium(name, true);
  if (strncmp(name.data, "_R", 2) == 0)
    return llvm_demangle_rust(name);
  if (strncmp(name.data, "_D", 2) == 0)
    return llvm_demangle_d(name);
  return NULL;
}

/* A name can refer to its own earlier parts, and so double in length every few characters. LLVM
 * has no limit for that, and aborts when memory runs out. But it grows the text with realloc, which
 * the linker sends here, so this is where a demangling can be abandoned. */
static _Thread_local jmp_buf *abandon;

void *__real_realloc(void *block, size_t size);
void *__wrap_realloc(void *block, size_t size); /* NOLINT(misc-use-internal-linkage) */

void *__wrap_realloc(void *block, size_t size) {
  void *grown = abandon && size > DEMANGLE_MAX_RESULT ? NULL : __real_realloc(block, size);
  if (grown || !abandon)
    return grown;
  free(block);
  longjmp(*abandon, 1);
}

static char *demangle_within_limits(struct string_view name) {
  jmp_buf here;
  char *volatile text = NULL;
  abandon = &here;
  if (name.size <= DEMANGLE_MAX_LENGTH) {
    if (!setjmp(here))
      text = demangle_by_prefix(name);
  }
  abandon = NULL;
  return text;
}

const char *demangle(struct arena *arena, const char *name) {
  if (!may_be_mangled(name))
    return name;
  char *text = demangle_within_limits((struct string_view){strlen(name), name});
  if (!text)
    return name;
  const char *copy = arena_string(arena, text);
  free(text);
  return copy;
}
