/* profconv_symbolizer: an object and its symbolizer, behind types that do not change. */
#include "converter/library/boundary.h"

#include "formats/base/interner.h"
#include "symbolize/demangle.h"
#include "symbolize/symbolizer.h"

#include <string.h>

struct profconv_symbolizer {
  struct object *object;
  struct symbolizer *symbolizer;
  struct debug_search search;
  struct reporter reporter;
  bool demangle;
  struct interner linkage_names;
  string_list demangled_names;       /* By the number of the linkage name. */
  VEC(struct profconv_frame) frames; /* Of the last batch. */
  struct arena arena;
};

static struct error *open_binary(struct profconv_symbolizer *self, const char *path,
                                 const struct profconv_symbolizer_options *options) {
  strings_copy(&self->arena, options->debug_dirs, &self->search.directories);
  self->search.dwp_path = arena_string(&self->arena, options->dwp);
  self->search.use_debuginfod = options->use_debuginfod;
  self->reporter = (struct reporter){.warn = options->warn, .context = options->warn_context};
  self->demangle = options->demangle;

  struct error *err = object_open(path, &self->object);
  if (err)
    return err;
  struct symbolizer_options settings = {.search = &self->search,
                                        .reporter = &self->reporter,
                                        .threads = options->threads,
                                        .symbols = SYMBOLS_FALLBACK,
                                        .full_paths = true,
                                        .keep_units = true};
  return symbolizer_create(self->object, &settings, &self->symbolizer);
}

struct profconv_error *profconv_symbolizer_create(const char *path,
                                                  const struct profconv_symbolizer_options *options,
                                                  struct profconv_symbolizer **symbolizer) {
  *symbolizer = memory_zeroed(1, sizeof **symbolizer);
  struct profconv_symbolizer_options known;
  struct error *err = options_copy(options, &known, sizeof known);
  if (!err)
    err = open_binary(*symbolizer, path, &known);
  if (err) {
    profconv_symbolizer_destroy(*symbolizer);
    *symbolizer = NULL;
  }
  return public_error(err);
}

static const char *function_name(struct profconv_symbolizer *self, const char *name) {
  if (!name || !self->demangle)
    return name;
  uint32_t number = interner_add(&self->linkage_names, name, strlen(name));
  if (number == self->demangled_names.count)
    vec_push(&self->demangled_names, demangle(&self->arena, name));
  return self->demangled_names.items[number];
}

static void copy_chains(struct profconv_symbolizer *self, const struct frame_chain *chains,
                        size_t count, struct profconv_location *locations) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++)
    total += chains[i].count;
  self->frames.count = 0;
  struct profconv_frame *next = vec_extend(&self->frames, total);
  for (size_t i = 0; i < count; i++) {
    locations[i] =
        (struct profconv_location){next, chains[i].count, chains[i].status == CHAIN_FOUND};
    for (uint32_t j = 0; j < chains[i].count; j++) {
      const struct source_frame *frame = &chains[i].frames[j];
      *next++ = (struct profconv_frame){.function = function_name(self, frame->name),
                                        .file = frame->file,
                                        .line = frame->line,
                                        .column = frame->column,
                                        .discriminator = frame->discriminator,
                                        .start_line = frame->start_line};
    }
  }
}

struct profconv_error *profconv_symbolize(struct profconv_symbolizer *symbolizer,
                                          const uint64_t *addresses, size_t count,
                                          struct profconv_location *locations) {
  struct frame_chain *chains = memory_array(count, sizeof *chains);
  struct error *err = symbolizer_resolve(symbolizer->symbolizer, addresses, count, chains);
  if (!err)
    copy_chains(symbolizer, chains, count, locations);
  free(chains);
  return public_error(err);
}

void profconv_symbolizer_destroy(struct profconv_symbolizer *symbolizer) {
  if (!symbolizer)
    return;
  if (symbolizer->symbolizer)
    symbolizer_destroy(symbolizer->symbolizer);
  if (symbolizer->object)
    object_close(symbolizer->object);
  vec_deinit(&symbolizer->search.directories);
  interner_deinit(&symbolizer->linkage_names);
  vec_deinit(&symbolizer->demangled_names);
  vec_deinit(&symbolizer->frames);
  arena_deinit(&symbolizer->arena);
  free(symbolizer);
}
