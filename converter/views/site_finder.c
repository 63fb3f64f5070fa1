#include "converter/views/site_finder.h"

#include "converter/heap/reduce.h"
#include "converter/views/frame_filter.h"

#include <string.h>

static const char *const library_prefixes[] = {
    "std::", "__gnu_cxx::", "absl::container_internal::", "alloc::alloc::", "alloc::raw_vec::",
};

/* The wrappers of gnulib, libiberty and GLib. */
static const char *const wrappers[] = {
    "xmalloc",
    "xcalloc",
    "xrealloc",
    "xzalloc",
    "xmemdup",
    "xstrdup",
    "xstrndup",
    "g_malloc",
    "g_malloc0",
    "g_malloc_n",
    "g_realloc",
    "g_memdup2",
    "g_strdup",
    "g_strndup",
    "_obstack_newchunk",
    "_obstack_begin",
    "_obstack_begin_worker",
    "call_chunkfun",
};

static bool ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text);
  return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static bool allocates_for_others(const char *brief) {
  if (strstr(brief, "operator new") ||
      (ends_with(brief, "::allocate") && strcasestr(brief, "allocator")))
    return true;
  for (size_t i = 0; i < COUNT_OF(library_prefixes); i++)
    if (strncmp(brief, library_prefixes[i], strlen(library_prefixes[i])) == 0)
      return true;
  for (size_t i = 0; i < COUNT_OF(wrappers); i++)
    if (strcmp(brief, wrappers[i]) == 0)
      return true;
  return false;
}

struct error *site_finder_init(struct site_finder *finder, const struct code_table *code,
                               const struct stack_names *names, const char *look_past) {
  *finder = (struct site_finder){
      code, names,
      (const struct named_frame **)memory_zeroed(code->locations.count, sizeof *finder->sites)};
  struct frame_filter filter = {0};
  struct error *err =
      look_past ? frame_filter_init(&filter, "--look-past", look_past, code, names) : NULL;
  bool *passed = memory_array(names->list.count, sizeof *passed);
  for (size_t i = 0; i < names->list.count; i++)
    passed[i] = allocates_for_others(names->list.items[i].brief);

  for (size_t i = 0; i < code->locations.count; i++) {
    if (code->locations.items[i].state != LOCATION_RESOLVED)
      continue;
    for (uint32_t j = 0; !finder->sites[i] && j < names->locations[i].count; j++) {
      const struct named_frame *frame = &names->locations[i].frames[j];
      /* Without linkage names, only its header shows a function to be the library's. */
      const char *file = stack_names_file(names, frame->file);
      if (!passed[frame->name] && !(file && strstr(file, "/include/c++/")) &&
          !frame_filter_matches(&filter, frame))
        finder->sites[i] = frame;
    }
  }
  free(passed);
  frame_filter_deinit(&filter);
  return err;
}

void site_finder_deinit(struct site_finder *finder) {
  free((void *)finder->sites);
}

const struct named_frame *site_of(const struct site_finder *finder, struct stack stack) {
  uint32_t fallback = NO_INDEX;
  for (uint32_t i = stack.depth; i-- > 0;) {
    uint32_t location = stack.locations[i];
    if (finder->sites[location])
      return finder->sites[location];
    if (fallback == NO_INDEX && finder->names->locations[location].count > 0 &&
        finder->code->locations.items[location].state == LOCATION_RESOLVED)
      fallback = location;
  }
  if (fallback == NO_INDEX)
    fallback = heap_blame(finder->code, stack);
  if (fallback == NO_INDEX || finder->names->locations[fallback].count == 0)
    return &finder->names->unknown;
  return finder->names->locations[fallback].frames;
}
