#include "converter/cli/symbolize_modules.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

struct module {
  const char *name;
  struct object *object;         /* Null if it cannot be read. */
  struct symbolizer *symbolizer; /* Null until it is first asked. */
  const char *failure;
  bool in_batch;
  addr_list elf_addrs;
  VEC(struct request *) requests; /* Each has the next chain_count of the addresses. */
  VEC(struct frame_chain) chains;
};

static struct module *module_named(struct module_set *set, const char *name, bool *is_new) {
  uint32_t number = interner_add(&set->names, name, strlen(name));
  *is_new = number == set->modules.count;
  if (*is_new) {
    struct module *module = arena_array(&set->arena, 1, sizeof *module);
    module->name = (const char *)set->names.keys.items[number].data;
    vec_push(&set->modules, module);
  }
  return set->modules.items[number];
}

static void give_up(struct module_set *set, struct module *module, struct error *err) {
  module->failure = arena_string(&set->arena, error_text(err));
  report_error_as_warning(set->options->reporter, err);
}

static void open_or_warn(struct module_set *set, struct module *module, const char *path) {
  struct error *err = object_open(path, &module->object);
  if (!err)
    return;
  give_up(set, module, err);
  if (access(path, R_OK) != 0) /* Scripts match llvm-symbolizer's words for this in its JSON. */
    module->failure = arena_string(&set->arena, strerror(errno));
}

static struct module *module_at_path(struct module_set *set, const char *path) {
  bool is_new;
  struct module *module = module_named(set, path, &is_new);
  if (is_new)
    open_or_warn(set, module, path);
  return module;
}

/* A live process still has its deleted files. Anyone who may read its maps can open its program,
 * but only the privileged its other mappings. */
static const char *path_of_deleted(struct module_set *set, const struct maps_entry *entry) {
  unsigned pid = set->source->pid;
  const char *program = arena_printf(&set->arena, "/proc/%u/exe", pid);
  char target[PATH_MAX] = "";
  if (readlink(program, target, sizeof target - 1) > 0 &&
      strcmp(target, arena_printf(&set->arena, "%s (deleted)", entry->name)) == 0)
    return program;
  return arena_printf(&set->arena, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, entry->start,
                      entry->end);
}

static struct module *module_of_entry(struct module_set *set, const struct maps_entry *entry) {
  const struct address_source *source = set->source;
  bool is_new;
  const char *key =
      entry->deleted ? arena_printf(&set->arena, "%s (deleted)", entry->name) : entry->name;
  struct module *module = module_named(set, key, &is_new);
  if (!is_new)
    return module;
  module->name = entry->name;
  if (entry->is_device)
    give_up(set, module, error_create("%s: a device, which is never opened", entry->name));
  else if (source->symfs)
    open_or_warn(set, module, arena_printf(&set->arena, "%s%s", source->symfs, entry->name));
  else if (entry->deleted && source->pid)
    open_or_warn(set, module, path_of_deleted(set, entry));
  else if (entry->deleted)
    give_up(set, module,
            error_create("%s: deleted since the process mapped it; put the right copy in a folder, "
                         "and name that with --symfs",
                         entry->name));
  else if (source->pid) /* The process may be in a container. */
    open_or_warn(set, module,
                 arena_printf(&set->arena, "/proc/%u/root%s", source->pid, entry->name));
  else
    open_or_warn(set, module, entry->name);
  return module;
}

struct error *module_set_init(struct module_set *set, const struct address_source *source,
                              const struct symbolizer_options *options) {
  *set = (struct module_set){.source = source, .options = options};
  if (source->object_path) {
    bool is_new;
    return object_open(source->object_path,
                       &module_named(set, source->object_path, &is_new)->object);
  }
  const char *path =
      source->pid ? arena_printf(&set->arena, "/proc/%u/maps", source->pid) : source->maps_path;
  if (source->pid && access(path, F_OK) != 0)
    return error_create("--pid: there is no process %u; for one that has ended, give a saved "
                        "listing with --maps",
                        source->pid);
  struct error *err = path ? maps_read(&set->maps, path) : NULL;
  set->by_maps_entry =
      (struct module **)arena_array(&set->arena, set->maps.entries.count, sizeof(struct module *));
  return err;
}

void module_set_deinit(struct module_set *set) {
  for (size_t i = 0; i < set->modules.count; i++) {
    struct module *module = set->modules.items[i];
    symbolizer_destroy(module->symbolizer);
    object_close(module->object);
    vec_deinit(&module->elf_addrs);
    vec_deinit(&module->requests);
    vec_deinit(&module->chains);
  }
  vec_deinit(&set->modules);
  vec_deinit(&set->in_batch);
  interner_deinit(&set->names);
  maps_deinit(&set->maps);
  arena_deinit(&set->arena);
}

/* Turns a runtime address into a module and an ELF address. Null if it is in no file's code. */
static struct module *translate(struct module_set *set, uint64_t *addr) {
  const struct mapping *mapping = address_space_find(&set->maps.space, *addr);
  const struct maps_entry *entry = mapping ? &set->maps.entries.items[mapping->module] : NULL;
  if (entry && entry->name[0] == '/') {
    struct module **module = &set->by_maps_entry[mapping->module];
    if (!*module)
      *module = module_of_entry(set, entry);
    if (!(*module)->object ||
        object_addr_of_offset((*module)->object, mapping_translate(mapping, *addr), addr))
      return *module;
  }
  if (!set->warned_of_unmapped)
    report_warning(set->options->reporter,
                   "%#" PRIx64 " is not in the code of a mapped file, and others may not be; check "
                   "that the addresses and the mappings are from the same run",
                   *addr);
  set->warned_of_unmapped = true;
  return NULL;
}

static struct error *start_symbolizer(struct module_set *set, struct module *module) {
  struct error *err = symbolizer_create(module->object, set->options, &module->symbolizer);
  if (!err)
    report_error_as_warning(set->options->reporter,
                            symbolizer_require_debug_info(module->symbolizer));
  if (!err || set->source->object_path)
    return err;
  give_up(set, module, err);
  return NULL;
}

static void add_to_batch(struct module_set *set, struct module *module, struct request *request,
                         uint64_t elf_addr) {
  if (!module->in_batch)
    vec_push(&set->in_batch, module);
  module->in_batch = true;
  size_t old_count = module->elf_addrs.count;
  if (request->kind == REQUEST_SYMBOL)
    symbolizer_find_symbols(module->symbolizer, request->symbol, request->addr, &module->elf_addrs);
  else
    vec_push(&module->elf_addrs, elf_addr);
  request->chain_count = module->elf_addrs.count - old_count;
  vec_push(&module->requests, request);
}

static struct error *route(struct module_set *set, struct request *request) {
  const struct address_source *source = set->source;
  uint64_t addr = addr_for_lookup(request->addr - source->adjust_vma,
                                  source->return_addresses ? ADDR_RETURN : ADDR_EXACT);
  struct module *module = NULL;
  if (source->object_path)
    module = set->modules.items[0];
  else if (request->module_name && request->kind != REQUEST_INVALID)
    module = module_at_path(set, request->module_name);
  else if (request->kind == REQUEST_ADDRESS)
    module = translate(set, &addr);
  if (!module)
    return NULL;

  struct error *err = module->failure || module->symbolizer ? NULL : start_symbolizer(set, module);
  request->module_name = module->name;
  request->failure = module->failure;
  if (module->symbolizer && request->kind != REQUEST_INVALID)
    add_to_batch(set, module, request, addr);
  return err;
}

static struct error *resolve(struct module *module) {
  size_t count = module->elf_addrs.count;
  struct frame_chain *chains = vec_extend(&module->chains, count);
  const struct frame_chain *next = chains;
  for (size_t i = 0; i < module->requests.count; i++) {
    module->requests.items[i]->chains = next;
    next += module->requests.items[i]->chain_count;
  }
  return symbolizer_resolve(module->symbolizer, module->elf_addrs.items, count, chains);
}

struct error *module_set_answer(struct module_set *set, struct request *requests, size_t count) {
  while (set->in_batch.count) {
    struct module *module = set->in_batch.items[--set->in_batch.count];
    symbolizer_release_chains(module->symbolizer);
    module->elf_addrs.count = module->requests.count = module->chains.count = 0;
    module->in_batch = false;
  }
  struct error *err = NULL;
  for (size_t i = 0; i < count && !err; i++)
    err = route(set, &requests[i]);
  for (size_t i = 0; i < set->in_batch.count && !err; i++)
    err = resolve(set->in_batch.items[i]);
  return err;
}
