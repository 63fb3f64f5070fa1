#include "converter/samples/call_stack.h"

#include "converter/samples/image_search.h"

#include <elf.h>

/* Stands in `rules` for a site that no stack can be followed from. */
static const struct unwind_rule *const dead_end = &unwind_rule_outermost;

void stack_walker_forget(struct stack_walker *walker) {
  walker->rules.count = 0;
  walker->cannot_unwind = false;
}

void stack_walker_deinit(struct stack_walker *walker) {
  for (size_t i = 0; i < walker->binaries.count; i++) {
    for (unsigned k = 0; k < walker->binaries.items[i].opened; k++)
      unwind_table_close(walker->binaries.items[i].tables[k]);
  }
  vec_deinit(&walker->binaries);
  vec_deinit(&walker->rules);
  vec_deinit(&walker->sites);
}

static struct error *open_next_table(struct session *session, const struct image *image,
                                     struct binary_unwind_tables *own) {
  enum { OWN_EH_FRAME, OWN_DEBUG_FRAME, SEPARATE_DEBUG_FRAME };
  unsigned source = own->opened;
  struct unwind_table **table = &own->tables[source];
  struct error *err;
  if (source == SEPARATE_DEBUG_FRAME) {
    struct symbolizer *symbolizer;
    if ((err = session_symbolizer(session, image->binary, &symbolizer)))
      return err;
    const struct object *debug = symbolizer_debug_object(symbolizer);
    if (debug && debug != image->code)
      err = unwind_table_open(debug, UNWIND_DEBUG_FRAME, table);
  } else {
    err = unwind_table_open(image->code,
                            source == OWN_EH_FRAME ? UNWIND_EH_FRAME : UNWIND_DEBUG_FRAME, table);
  }
  own->opened += !err;
  return err;
}

/* Leaves `*rule` null if no table covers the address. */
static struct error *search_tables(struct stack_walker *walker, struct session *session,
                                   const struct image *image, uint64_t elf_addr,
                                   const struct unwind_rule **rule) {
  size_t index = 0;
  while (index < walker->binaries.count && walker->binaries.items[index].code != image->code)
    index++;
  if (index == walker->binaries.count)
    vec_push(&walker->binaries, (struct binary_unwind_tables){.code = image->code});
  struct binary_unwind_tables *own = &walker->binaries.items[index];
  for (unsigned i = 0; i < COUNT_OF(own->tables) && !*rule; i++) {
    struct error *err = i == own->opened ? open_next_table(session, image, own) : NULL;
    if (err)
      return err;
    *rule = own->tables[i] ? unwind_table_find(own->tables[i], elf_addr) : NULL;
  }
  return NULL;
}

/* Code that has no call frame information is followed by its frame pointer. Code whose binary is
 * missing ends the stack, since it may have no frame pointer and a guess would skip its callers. */
static struct error *find_rule(struct stack_walker *walker, struct replay *replay, uint32_t site,
                               unsigned machine, const struct unwind_rule **rule) {
  struct image *image = images_at_site(&replay->images, site);
  struct error *err = image ? image_search(replay, image) : NULL;
  uint64_t elf_addr;
  if (err)
    return err;
  if (image && image->binary && object_machine(image->code) == machine &&
      image_elf_addr(image, replay->images.sites.items[site].addr, &elf_addr))
    err = search_tables(walker, replay->session, image, elf_addr, rule);
  else if (!image || (image->kind != IMAGE_JIT && strcmp(image->path, "[vdso]") != 0))
    *rule = dead_end;
  if (!*rule)
    *rule = unwind_rule_frame_pointer(machine);
  return err;
}

/* 0 if it is one that we cannot unwind. Old files in pipe mode do not name theirs. */
static unsigned machine_of(const struct perf_recording *recording, uint64_t register_mask) {
  if (!recording->arch)
    return register_mask >> 32 ? EM_AARCH64 : EM_X86_64;
  if (!strcmp(recording->arch, "x86_64"))
    return EM_X86_64;
  return !strcmp(recording->arch, "aarch64") || !strcmp(recording->arch, "arm64") ? EM_AARCH64 : 0;
}

static bool load_registers(const struct perf_sample *sample, unsigned machine,
                           struct unwind_state *state) {
  /* DWARF's numbers for perf's registers, which on AArch64 are the same. */
  enum { NONE = UNWIND_MAX_REGISTERS };
  static const uint8_t x86_numbers[] = {0,    3,    2,    1,    4, 5, 6,  7,  16, NONE, NONE, NONE,
                                        NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,   14,   15};
  unwind_state_init(state, machine, sample->stack);
  const uint8_t *next = sample->registers;
  for (uint64_t mask = sample->register_mask; mask; mask &= mask - 1, next += sizeof(uint64_t)) {
    unsigned number = (unsigned)__builtin_ctzll(mask);
    if (machine == EM_X86_64)
      number = number < COUNT_OF(x86_numbers) ? x86_numbers[number] : NONE;
    if (number < UNWIND_MAX_REGISTERS)
      unwind_state_set(state, number, load_le64(next));
  }
  return unwind_state_start(state);
}

/* Appends the user frames of saved registers. The first is left out if it `repeats_ip`. */
static struct error *unwind(struct stack_walker *walker, struct replay *replay,
                            const struct perf_record *record, bool repeats_ip) {
  const struct perf_sample *sample = &record->sample;
  unsigned machine = machine_of(&replay->recording, sample->register_mask);
  struct unwind_state state;
  if (!machine || !load_registers(sample, machine, &state)) {
    walker->cannot_unwind |= sample->stack.size > 0;
    return NULL;
  }
  struct site_scope scope = site_scope_of(&replay->tasks, record->pid, PERF_MODE_USER);
  for (bool is_first = true;; is_first = false) {
    uint32_t site = images_site(&replay->images, &scope, addr_for_lookup(state.pc, state.pc_kind));
    if (!is_first && !images_at_site(&replay->images, site))
      return NULL;
    if (!is_first || !repeats_ip)
      vec_push(&walker->sites, site);
    while (walker->rules.count <= site)
      vec_push(&walker->rules, NULL);
    const struct unwind_rule **rule = &walker->rules.items[site];
    struct error *err = *rule ? NULL : find_rule(walker, replay, site, machine, rule);
    if (err || !unwind_step(&state, *rule))
      return err;
  }
}

/* Appends the addresses of a chain, and gives how many of them are user addresses.
 *
 * The first address in each mode is where the code was interrupted, and is exact. The others are
 * return addresses, unless the recorder has adjusted them. The very first repeats the sample's own
 * address, if there is a `sample`. */
static size_t follow_chain(struct stack_walker *walker, struct replay *replay, uint32_t pid,
                           const struct perf_sample *sample, struct perf_chain_walk chain) {
  enum addr_kind caller_kind = replay->recording.callers_adjusted ? ADDR_EXACT : ADDR_RETURN;
  struct site_scope scope = {0};
  size_t count = 0, user_count = 0;
  vec_reserve(&walker->sites, chain.left);
  for (uint64_t runtime_addr; perf_chain_next(&chain, &runtime_addr); count++) {
    bool starts_mode = !count || chain.mode != scope.mode;
    if (starts_mode)
      scope = site_scope_of(&replay->tasks, pid, chain.mode);
    user_count += chain.mode == PERF_MODE_USER;
    if (!count && sample && (runtime_addr == sample->ip || chain.mode == sample->mode))
      continue;
    runtime_addr = addr_for_lookup(runtime_addr, starts_mode ? ADDR_EXACT : caller_kind);
    walker->sites.items[walker->sites.count++] = images_site(&replay->images, &scope, runtime_addr);
  }
  walker->is_deferred = chain.is_deferred;
  walker->cookie = chain.cookie;
  return user_count;
}

/* With `--call-graph lbr`, each branch is a call that has not returned, and `from` is exact. */
static void follow_calls(struct stack_walker *walker, struct replay *replay,
                         const struct perf_record *record, bool has_user_leaf) {
  struct site_scope scope = site_scope_of(&replay->tasks, record->pid, PERF_MODE_USER);
  struct perf_branch call;
  for (size_t i = 0; i < record->sample.branch_count; i++) {
    if (!perf_sample_branch(&record->sample, i, &call))
      continue;
    if (!has_user_leaf)
      vec_push(&walker->sites, images_site(&replay->images, &scope, call.to));
    has_user_leaf = true;
    vec_push(&walker->sites, images_site(&replay->images, &scope, call.from));
  }
}

struct error *stack_walker_walk(struct stack_walker *walker, struct replay *replay,
                                const struct perf_record *record) {
  if (record->kind == RECORD_DEFERRED_CHAIN) {
    follow_chain(walker, replay, record->pid, NULL,
                 (struct perf_chain_walk){.next = record->deferred.chain,
                                          .left = record->deferred.chain_length});
    return NULL;
  }
  const struct perf_sample *sample = &record->sample;
  struct site_scope scope = site_scope_of(&replay->tasks, record->pid, sample->mode);
  vec_push(&walker->sites, images_site(&replay->images, &scope, sample->ip));
  size_t user_count = follow_chain(
      walker, replay, record->pid, sample,
      (struct perf_chain_walk){sample->chain, sample->chain_length, .mode = sample->mode});
  bool in_user = sample->mode == PERF_MODE_USER;
  if (sample->branch_count &&
      perf_event_branch_use(&replay->recording.events.items[sample->event]) ==
          BRANCHES_CALL_STACK) {
    /* The calls replace the frame pointers' account of the user's callers. */
    if (user_count > 1)
      walker->sites.count -= user_count - 1;
    follow_calls(walker, replay, record, in_user || user_count);
  } else if (sample->registers && sample->stack.data && user_count <= 1) {
    return unwind(walker, replay, record, in_user || user_count);
  }
  return NULL;
}
