#include "symbolize/symbolizer.h"

#include "symbolize/debug_files.h"
#include "symbolize/dwarf/debug_info.h"
#include "symbolize/elf_headers.h"
#include "symbolize/symbol_table.h"

#include <limits.h>
#include <unistd.h>

struct symbolizer {
  const struct object *binary;
  struct symbolizer_options options;
  struct object *debug_file, *supplement; /* Either may be null. */
  struct debug_info *dwarf;               /* Null if there is none. */
  const char *why_no_dwarf;
  struct symbol_table symbols;
  bool symbols_read;
  VEC(struct source_function *) function_lists;
  string_list files_used;
  struct arena arena, chain_arena;
};

static const struct object *find_holder(struct symbolizer *symbolizer) {
  const struct object *binary = symbolizer->binary;
  if (object_has_dwarf(binary))
    return binary;
  struct candidates candidates = {0};
  struct object *file = debug_file_find(binary, symbolizer->options.search, &candidates);
  symbolizer->debug_file = file;
  if (file)
    vec_push(&symbolizer->files_used, object_path(file));
  symbolizer->why_no_dwarf =
      candidates.misses
          ? arena_printf(&symbolizer->arena,
                         "%s: no debug info in it, nor in %s; build it with -g, or name the folder "
                         "of its debug file with --debug-file-directory",
                         object_path(binary), candidates.misses)
          : arena_printf(&symbolizer->arena,
                         "%s: no debug info, and no build id or debug link to find any by; build "
                         "it with -g",
                         object_path(binary));
  candidates_deinit(&candidates);
  return file && object_has_dwarf(file) ? file : NULL;
}

static void find_supplement(struct symbolizer *symbolizer, const struct object *holder) {
  struct candidates candidates = {0};
  symbolizer->supplement = supplement_find(holder, symbolizer->options.search, &candidates);
  if (symbolizer->supplement)
    vec_push(&symbolizer->files_used, object_path(symbolizer->supplement));
  else if (candidates.misses)
    report_warning(symbolizer->options.reporter,
                   "%s: the debug info that it shares with other files is missing, and with it "
                   "some names; tried %s; install that file",
                   object_path(holder), candidates.misses);
  candidates_deinit(&candidates);
}

/* Beside the binary, the file that it is a link to, or its debug file, as in "prog.dwp" for
 * "prog.debug". */
static const char *find_package(struct symbolizer *symbolizer, const struct object *holder) {
  if (symbolizer->options.search->dwp_path)
    return symbolizer->options.search->dwp_path;
  struct arena *arena = &symbolizer->arena;
  char real[PATH_MAX];
  const char *given = object_path(symbolizer->binary);
  const char *debug = object_path(holder);
  const char *suffix = strrchr(debug, '.');
  const char *stems[] = {given, realpath(given, real), debug,
                         suffix && strcmp(suffix, ".debug") == 0
                             ? arena_copy(arena, debug, (size_t)(suffix - debug))
                             : NULL};
  for (size_t i = 0; i < COUNT_OF(stems); i++) {
    const char *path = stems[i] ? arena_printf(arena, "%s.dwp", stems[i]) : NULL;
    if (path && access(path, F_OK) == 0)
      return path;
  }
  return NULL;
}

/* Debug info that cannot be read at all is reported, and then counts as none. */
static void open_dwarf(struct symbolizer *symbolizer, const struct object *holder) {
  find_supplement(symbolizer, holder);
  /* A symbol names an arbitrary one of several folded functions, so no lines are its own. */
  bool names_from_symbols = symbolizer->options.symbols == SYMBOLS_OVERRIDE &&
                            object_find_section(symbolizer->binary, ".symtab");
  struct debug_sources sources = {.binary = symbolizer->binary,
                                  .holder = holder,
                                  .supplement = symbolizer->supplement,
                                  .package_path = find_package(symbolizer, holder),
                                  .options = &symbolizer->options,
                                  .match_folded_lines = !names_from_symbols,
                                  .files_used = &symbolizer->files_used};
  struct error *err = debug_info_create(&sources, &symbolizer->dwarf);
  if (err)
    symbolizer->why_no_dwarf =
        arena_printf(&symbolizer->arena, "%s: its debug info cannot be read; build it again",
                     object_path(symbolizer->binary));
  report_error_as_warning(symbolizer->options.reporter, err);
}

struct error *symbolizer_create(const struct object *object,
                                const struct symbolizer_options *options, struct symbolizer **out) {
  uint16_t type = object_headers(object)->e_type;
  if (type == ET_REL || type == ET_CORE)
    return error_create("%s: %s; name the linked program or library", object_path(object),
                        type == ET_REL ? "a relocatable object, whose code has no addresses yet"
                                       : "a core dump");
  struct symbolizer *symbolizer = memory_zeroed(1, sizeof *symbolizer);
  symbolizer->binary = object;
  symbolizer->options = *options;
  const struct object *holder = find_holder(symbolizer);
  if (holder)
    open_dwarf(symbolizer, holder);
  *out = symbolizer;
  return NULL;
}

void symbolizer_destroy(struct symbolizer *symbolizer) {
  if (!symbolizer)
    return;
  debug_info_destroy(symbolizer->dwarf);
  symbol_table_deinit(&symbolizer->symbols);
  object_close(symbolizer->supplement);
  object_close(symbolizer->debug_file);
  for (size_t i = 0; i < symbolizer->function_lists.count; i++)
    free(symbolizer->function_lists.items[i]);
  vec_deinit(&symbolizer->function_lists);
  vec_deinit(&symbolizer->files_used);
  arena_deinit(&symbolizer->arena);
  arena_deinit(&symbolizer->chain_arena);
  free(symbolizer);
}

struct error *symbolizer_require_debug_info(const struct symbolizer *symbolizer) {
  return symbolizer->dwarf ? NULL : error_create("%s", symbolizer->why_no_dwarf);
}

static const struct symbol_table *symbols_of(struct symbolizer *symbolizer) {
  if (!symbolizer->symbols_read) {
    symbolizer->symbols_read = true;
    bool only_own = symbolizer->options.symbols == SYMBOLS_OVERRIDE;
    report_error_as_warning(symbolizer->options.reporter,
                            symbol_table_read(&symbolizer->symbols, symbolizer->binary,
                                              only_own ? NULL : symbolizer->debug_file));
  }
  return &symbolizer->symbols;
}

void symbolizer_find_symbols(struct symbolizer *symbolizer, const char *name, uint64_t offset,
                             addr_list *elf_addrs) {
  const struct symbol_table *table = symbols_of(symbolizer);
  for (size_t i = 0; i < table->by_addr.count; i++) {
    const struct symbol *symbol = &table->symbols.items[table->by_addr.items[i].value];
    if (strcmp(symbol->name, name) == 0)
      vec_push(elf_addrs, symbol->elf_addr + (offset < symbol->size ? offset : 0));
  }
}

static const struct symbol *find_symbol(struct symbolizer *symbolizer, uint64_t elf_addr) {
  bool overrides = symbolizer->options.symbols == SYMBOLS_OVERRIDE;
  const struct symbol *symbol = symbol_table_find(symbols_of(symbolizer), elf_addr);
  /* llvm-symbolizer lets a symbol without a size, such as _init, run on into later sections. */
  return symbol && (overrides || (elf_addr < symbol->section_end && *symbol->name)) ? symbol : NULL;
}

static void apply_symbol(struct symbolizer *symbolizer, uint64_t elf_addr,
                         struct frame_chain *chain) {
  bool overrides = symbolizer->options.symbols == SYMBOLS_OVERRIDE;
  if (!overrides && chain->count && chain->frames[chain->count - 1].name)
    return;
  const struct symbol *symbol = find_symbol(symbolizer, elf_addr);
  if (!symbol)
    return;
  if (!chain->count) {
    struct source_frame frame = {.file = overrides ? symbol->file : NULL};
    chain->frames = arena_copy(&symbolizer->chain_arena, &frame, sizeof frame);
    chain->count = 1;
  }
  /* The frames are the symbolizer's own, and shared only by equal addresses. */
  struct source_frame *outermost = (struct source_frame *)&chain->frames[chain->count - 1];
  outermost->name = symbol->name;
  outermost->named_by_symbol = true;
  outermost->start_addr = symbol->elf_addr;
}

struct error *symbolizer_resolve(struct symbolizer *symbolizer, const uint64_t *elf_addrs,
                                 size_t count, struct frame_chain *chains) {
  for (size_t i = 0; i < count; i++)
    chains[i] = (struct frame_chain){.status = CHAIN_NO_UNIT};
  struct error *err =
      symbolizer->dwarf ? debug_info_resolve(symbolizer->dwarf, elf_addrs, count, chains) : NULL;
  for (size_t i = 0; i < count && !err && symbolizer->options.symbols != SYMBOLS_NEVER; i++)
    apply_symbol(symbolizer, elf_addrs[i], &chains[i]);
  return err;
}

void symbolizer_release_chains(struct symbolizer *symbolizer) {
  if (symbolizer->dwarf)
    debug_info_release_chains(symbolizer->dwarf);
  arena_deinit(&symbolizer->chain_arena);
}

struct error *symbolizer_list_functions(struct symbolizer *symbolizer, const uint64_t *elf_addrs,
                                        size_t addr_count, const struct source_function **functions,
                                        size_t *function_count) {
  function_list list = {0};
  struct error *err = NULL;
  if (symbolizer->dwarf)
    err = debug_info_list_functions(symbolizer->dwarf, elf_addrs, addr_count, &list);
  vec_push(&symbolizer->function_lists, list.items);
  *functions = list.items;
  *function_count = list.count;
  return err;
}

const struct object *symbolizer_debug_object(const struct symbolizer *symbolizer) {
  if (symbolizer->debug_file)
    return symbolizer->debug_file;
  return symbolizer->dwarf ? symbolizer->binary : NULL;
}

const string_list *symbolizer_files_used(const struct symbolizer *symbolizer) {
  return &symbolizer->files_used;
}
