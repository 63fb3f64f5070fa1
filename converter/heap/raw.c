#include "converter/heap/raw.h"

#include "converter/binary_index.h"
#include "converter/heap/unidentified.h"
#include "symbolize/address_space.h"

#include <stdio.h>

struct placement {
  struct session *session;
  const struct heap_observer *observer;
  struct heap_profile *profile;

  /* Of the current dump. */
  struct address_space space;
  struct unidentified_program unidentified; /* Before version 3. */

  /* Of the whole file. */
  struct interner modules;
  struct unmatched_program unmatched_program;
  uint64_t dumps, cut_stacks;
  bool lacks_frame_pointers;
  const char *name;
};

static uint32_t module_of(struct placement *placement, const struct raw_dump *dump, size_t index) {
  struct code_table *code = &placement->session->code;
  const struct binary *program = index == 0 ? placement->unidentified.binary : NULL;
  if (program)
    return code_table_module(code, object_build_id(program->object), object_path(program->object));
  /* Nothing but its place in the list tells one module without a build id from another. */
  const struct build_id *id = &dump->segments[index].build_id;
  char name[32] = "";
  if (!id->size)
    (void)snprintf(name, sizeof name, "[segment %zu]", index);
  return code_table_module(code, id, name);
}

static struct error *map_segment(struct placement *placement, const struct raw_dump *dump,
                                 size_t index, struct binary **binary) {
  struct session *session = placement->session;
  const struct raw_segment *segment = &dump->segments[index];
  struct mapping mapping = {.start = segment->start,
                            .end = segment->end,
                            .offset = segment->start - segment->offset,
                            .module = module_of(placement, dump, index),
                            .executable = true};
  struct error *err = NULL;
  if (dump->version >= RAW_FIRST_VERSION_WITH_IDS) {
    err = binary_set_find(&session->binaries, session->job, &segment->build_id, binary);
  } else {
    *binary = index == 0 ? placement->unidentified.binary : NULL;
    mapping.offset = *binary ? placement->unidentified.elf_start : segment->offset;
  }
  if (*binary)
    session_bind(session, mapping.module, *binary);
  if (index == 0)
    session->code.modules.items[mapping.module].is_program = true;
  if (mapping.start < mapping.end)
    address_space_map(&placement->space, mapping);
  interner_add(&placement->modules, &mapping.module, sizeof mapping.module);
  return err;
}

static struct error *begin_dump(void *context, const struct raw_dump *dump) {
  struct placement *placement = context;
  const struct session *session = placement->session;
  bool needs_binary = session->audience == FOR_COMPILER || session->job->binaries.count ||
                      session->job->binary_dirs.count;
  placement->space.mappings.count = 0;
  unidentified_program_deinit(&placement->unidentified);
  struct error *err = NULL;
  if (dump->version < RAW_FIRST_VERSION_WITH_IDS && needs_binary)
    err = unidentified_program_init(&placement->unidentified, session, dump);

  bool has_binary = false;
  for (size_t i = 0; !err && i < dump->segment_count; i++) {
    struct binary *binary = NULL;
    err = map_segment(placement, dump, i, &binary);
    has_binary |= binary != NULL;
    /* A folder that holds programs, but not this one, has been rebuilt since. */
    if (!err && i == 0 && !binary && binary_index_has_program(session->binaries.index))
      err = heap_no_binary_matches(session, dump);
    if (i == 0 && !binary && !placement->unmatched_program.input)
      placement->unmatched_program =
          (struct unmatched_program){placement->name, dump->segments[0].build_id};
  }
  return err || has_binary || !needs_binary ? err : heap_no_binary_matches(session, dump);
}

static uint32_t locate(void *context, uint64_t runtime_addr) {
  struct placement *placement = context;
  struct session *session = placement->session;
  runtime_addr = addr_for_lookup(runtime_addr, ADDR_EXACT); /* The runtime has moved it. */
  const struct mapping *mapping = address_space_find(&placement->space, runtime_addr);
  /* Stray words differ from run to run, and a compiler gets none of them. */
  if (!mapping)
    return code_table_address(&session->code, NO_INDEX,
                              session->audience == FOR_PEOPLE ? runtime_addr : 0);
  uint64_t elf_addr = mapping_translate(mapping, runtime_addr);
  struct unidentified_program *program = &placement->unidentified;
  if (program->binary && session_binary_of(session, mapping->module) == program->binary)
    return unidentified_program_locate(program, &session->code, mapping->module, elf_addr);
  return code_table_address(&session->code, mapping->module, elf_addr);
}

static struct error *end_dump(void *context, const struct raw_dump *dump) {
  struct placement *placement = context;
  placement->dumps++;
  placement->cut_stacks += dump->cut_stack_count;
  placement->lacks_frame_pointers |= dump->lacks_frame_pointers;
  if (placement->observer && placement->observer->dump)
    placement->observer->dump(placement->observer->context, dump);
  return unidentified_program_check(&placement->unidentified, &placement->session->code, dump,
                                    &placement->profile->contexts);
}

static void tell_session(const struct placement *placement) {
  struct session *session = placement->session;
  for (size_t i = 0; i < placement->modules.keys.count; i++) {
    struct binary *binary =
        session_binary_of(session, *(const uint32_t *)placement->modules.keys.items[i].data);
    if (binary)
      binary->matched = true;
  }
  if (!session->unmatched_program.input)
    session->unmatched_program = placement->unmatched_program;
  if (placement->lacks_frame_pointers && !session->warned_of_frame_pointers) {
    session->warned_of_frame_pointers = true;
    report_warning(&session->job->reporter,
                   "%s: its stacks end at the function that allocates, so clang cannot tell that "
                   "function's callers apart; build the program with -fno-omit-frame-pointer",
                   placement->name);
  }
  session->stats.dumps += placement->dumps;
  session->stats.cut_stacks += placement->cut_stacks;
}

struct error *heap_read_raw(struct session *session, const struct job_input *input,
                            struct stream *stream, const struct heap_observer *observer,
                            struct heap_profile *profile) {
  struct placement placement = {
      .session = session, .observer = observer, .profile = profile, .name = input_name(input)};
  struct raw_visitor visitor = {begin_dump, locate, end_dump, &placement};
  struct error *err =
      stream_explain(stream, raw_read(stream, &visitor, session->job->threads, profile));
  if (!err)
    tell_session(&placement);
  address_space_deinit(&placement.space);
  unidentified_program_deinit(&placement.unidentified);
  interner_deinit(&placement.modules);
  return err;
}
