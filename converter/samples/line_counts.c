#include "converter/samples/line_counts.h"

#include "converter/samples/listing.h"
#include "formats/model/function_guid.h"
#include "symbolize/named_symbol.h"

#include <string.h>

/* One frame of the chain that was placed last. Neighbouring instructions share most of theirs. */
struct path_step {
  const char *name;
  struct sample_place place;
  uint32_t node;
};

struct builder {
  struct sample_profile *profile;
  struct listing listing;
  struct frame_chain *chains;                   /* By instruction. */
  VEC(struct path_step) path;                   /* Outermost first. */
  uint64_t with_start_line, without_start_line; /* Counts of instructions. */
};

/* clang packs a base discriminator and a duplication factor into the one that DWARF has. Each is
 * a bit that is set for 0, or else 7 or 14 bits. */
static uint32_t take_component(uint32_t *packed) {
  uint32_t bits = *packed;
  bool is_long = bits & 0x40;
  if (bits & 1) {
    *packed >>= 1;
    return 0;
  }
  *packed >>= is_long ? 14 : 7;
  return (bits >> 1 & 0x1f) | (is_long ? bits >> 2 & 0xfe0 : 0);
}

struct discriminator {
  uint32_t base;
  uint32_t factor; /* How many iterations of a loop one pass through the code stands for. */
};

static struct discriminator unpack(const struct builder *builder, uint32_t packed) {
  if (builder->profile->has_flow_sensitive_discriminators)
    return (struct discriminator){packed, 1};
  uint32_t base = take_component(&packed);
  uint32_t factor = take_component(&packed);
  return (struct discriminator){base, factor ? factor : 1};
}

/* NO_INDEX for a name that cannot stand in a profile. */
static uint32_t name_number(struct sample_profile *profile, const char *name) {
  size_t length = name ? function_stem_length(name) : 0;
  if (!length || strpbrk(name, "\r\n"))
    return NO_INDEX;
  return interner_add(&profile->names, name, length);
}

/* Every unit has initializers of these names, so their counts would reach unrelated code. */
static bool is_ambiguous(const char *name) {
  static const char *const starts[] = {"__cxx_global_var_init", "__tls_init"};
  for (size_t i = 0; i < COUNT_OF(starts); i++) {
    if (!strncmp(name, starts[i], strlen(starts[i])))
      return true;
  }
  return false;
}

static uint32_t node_at(struct builder *builder, size_t depth, struct sample_place place,
                        const char *name) {
  if (depth < builder->path.count) {
    const struct path_step *step = &builder->path.items[depth];
    if (step->name == name && !memcmp(&step->place, &place, sizeof place))
      return step->node;
  }
  uint32_t number = name_number(builder->profile, name);
  uint32_t node = number == NO_INDEX || is_ambiguous(name)
                      ? NO_INDEX
                      : sample_profile_node(builder->profile, place, number);
  builder->path.count = depth;
  vec_push(&builder->path, (struct path_step){name, place, node});
  return node;
}

/* Adds `total` to each function of an instruction's chain. Gives its line, or NO_INDEX. */
static uint32_t place_instruction(struct builder *builder, uint32_t instruction, uint64_t total) {
  const struct frame_chain *chain = &builder->chains[instruction];
  if (chain->status != CHAIN_FOUND || !chain->count)
    return NO_INDEX;
  struct sample_place place = SAMPLE_TOP_LEVEL;
  for (size_t depth = 0; depth < chain->count; depth++) {
    const struct source_frame *frame = &chain->frames[chain->count - 1 - depth];
    uint32_t node = node_at(builder, depth, place, frame->name);
    if (node == NO_INDEX)
      return NO_INDEX;
    uint64_t *sum = &builder->profile->nodes.items[node].total;
    *sum = add_saturating(*sum, total);
    place = (struct sample_place){node, (uint16_t)(frame->line - frame->start_line),
                                  unpack(builder, frame->discriminator).base};
  }
  return sample_profile_line(builder->profile, place);
}

/* A line ran as often as the busiest of its instructions. */
static void add_instructions(struct builder *builder) {
  for (uint32_t i = 0; i < builder->listing.instructions.count; i++) {
    const struct listed_instruction *instruction = &builder->listing.instructions.items[i];
    if (!instruction->is_reported)
      continue;
    uint32_t line =
        place_instruction(builder, i, multiply_saturating(instruction->count, instruction->length));
    if (line == NO_INDEX)
      continue;
    const struct source_frame *frame = builder->chains[i].frames;
    uint64_t *count = &builder->profile->lines.items[line].count;
    *count = MAX(*count, multiply_saturating(instruction->count,
                                             unpack(builder, frame->discriminator).factor));
    uint64_t *tally = frame->start_line ? &builder->with_start_line : &builder->without_start_line;
    *tally = add_saturating(*tally, instruction->count);
  }
}

static void add_call(struct builder *builder, const struct flow *branch) {
  struct sample_profile *profile = builder->profile;
  const struct source_function *callee = listing_entry_at(&builder->listing, branch->to);
  uint32_t name = callee ? name_number(profile, callee->name) : NO_INDEX;
  if (name == NO_INDEX)
    return;
  if (!is_ambiguous(callee->name)) {
    uint32_t node = sample_profile_node(profile, SAMPLE_TOP_LEVEL, name);
    profile->nodes.items[node].head =
        add_saturating(profile->nodes.items[node].head, branch->count);
  }
  uint32_t call = listing_instruction_at(&builder->listing, branch->from);
  uint32_t line = call == NO_INDEX ? NO_INDEX : place_instruction(builder, call, 0);
  if (line == NO_INDEX)
    return;
  uint32_t target = sample_profile_target(profile, line, name);
  profile->targets.items[target].count =
      add_saturating(profile->targets.items[target].count, branch->count);
}

/* A line ran at least as often as it made calls. llvm-profgen leaves inlined lines as they are. */
static void raise_calling_lines(struct sample_profile *profile) {
  uint64_t *calls = memory_zeroed(profile->lines.count, sizeof *calls);
  for (size_t i = 0; i < profile->targets.count; i++) {
    const struct sample_target *target = &profile->targets.items[i];
    struct sample_line *line = &profile->lines.items[target->line];
    calls[target->line] = add_saturating(calls[target->line], target->count);
    if (profile->nodes.items[line->place.node].place.node == NO_INDEX)
      line->count = MAX(line->count, calls[target->line]);
  }
  free(calls);
}

static struct error *resolve_instructions(struct builder *builder, struct symbolizer *symbolizer) {
  size_t count = builder->listing.instructions.count;
  uint64_t *addrs = memory_array(count, sizeof *addrs);
  for (size_t i = 0; i < count; i++)
    addrs[i] = builder->listing.instructions.items[i].elf_addr;
  builder->chains = memory_array(count, sizeof *builder->chains);
  struct error *err = symbolizer_resolve(symbolizer, addrs, count, builder->chains);
  free(addrs);
  return err;
}

/* Says what part of the counts the compiler will not get. Some always lie in the PLT. */
static struct error *check_usable(const struct builder *builder, const struct reporter *reporter,
                                  const char *path) {
  static const char remedy[] = "restore any debug info that is said to be missing, or else build "
                               "it with -g -fdebug-info-for-profiling and record again";
  const unsigned tolerated_percent = 10;
  const struct listing *listing = &builder->listing;
  if (!builder->profile->nodes.count || (listing->unplaced && !listing->placed))
    return error_create("%s: none of its samples lies in a function that has debug info; %s", path,
                        remedy);
  if (builder->without_start_line && !builder->with_start_line)
    return error_create("%s: its debug info lacks the first lines of functions, which the "
                        "compiler counts from; %s",
                        path, remedy);
  double all = (double)listing->placed + (double)listing->unplaced;
  if (100 * (double)listing->unplaced > tolerated_percent * all)
    report_warning(reporter,
                   "%s: %.0f%% of its samples fit no instructions that have debug info, and are "
                   "left out; %s",
                   path, 100 * (double)listing->unplaced / all, remedy);
  if (builder->without_start_line > builder->with_start_line / (100 / tolerated_percent))
    report_warning(reporter,
                   "%s: the compiler cannot use the counts of some functions, whose debug info "
                   "lacks their first lines; %s",
                   path, remedy);
  return NULL;
}

struct error *line_counts_build(struct session *session, const struct binary_flows *flows,
                                struct sample_profile *profile) {
  const struct object *object = flows->binary->object;
  if (flows->code == object && !binary_has_code(flows->binary))
    return error_create(
        "%s: it holds only debug info, and the code that ran was not found; name the "
        "binary itself, and the folder of this file with --debug-file-directory",
        object_path(object));
  if (object_find_section(object, ".pseudo_probe"))
    return error_create("%s: it has pseudo probes, and such profiles are not written; use "
                        "llvm-profgen, or build it without -fpseudo-probe-for-profiling",
                        object_path(object));
  struct symbolizer *symbolizer;
  struct error *err = session_symbolizer(session, flows->binary, &symbolizer);
  if (err)
    return err;
  const struct object *debug = symbolizer_debug_object(symbolizer);
  uint64_t mark_addr;
  profile->has_flow_sensitive_discriminators =
      debug && named_symbol_find(debug, "__llvm_fs_discriminator__", &mark_addr);
  struct builder builder = {.profile = profile};
  if (!(err = listing_init(&builder.listing, flows, symbolizer)) &&
      !(err = resolve_instructions(&builder, symbolizer))) {
    add_instructions(&builder);
    for (size_t i = 0; i < flows->flows.count; i++) {
      if (flows->flows.items[i].kind == FLOW_BRANCH)
        add_call(&builder, &flows->flows.items[i]);
    }
    raise_calling_lines(profile);
    err = check_usable(&builder, &session->job->reporter, object_path(object));
  }
  if (!err)
    stats_drop_samples(&session->stats, builder.listing.unplaced_samples);
  listing_deinit(&builder.listing);
  free(builder.chains);
  vec_deinit(&builder.path);
  /* Asking again notes the files of split debug info that have been read by now. */
  return err ? err : session_symbolizer(session, flows->binary, &symbolizer);
}
