#include "converter/heap/unidentified.h"

/* These runtimes exist for x86-64 only. */
enum { PAGE_BYTES = 4096 };

/* The allocator, its caller and one more: with less, nothing vouches for the binary. */
enum { LEAST_TRUSTED_DEPTH = 3 };

static struct error *other_binary(const struct unidentified_program *program,
                                  const struct raw_dump *dump, const char *evidence) {
  return error_create("has raw version %u, without build ids, and was not written by %s as it is "
                      "now: %s; name the binary that ran, or record the profile again",
                      dump->version, object_path(program->binary->object), evidence);
}

static struct binary *only_program(const struct binary_set *set) {
  struct binary *program = NULL;
  for (size_t i = 0; i < set->list.count && set->list.items[i]->named; i++) {
    if (!object_is_program(set->list.items[i]->object))
      continue;
    if (program)
      return NULL;
    program = set->list.items[i];
  }
  return program;
}

static bool fits_extent(struct unidentified_program *program, const struct raw_segment *mapped) {
  size_t count;
  const struct object_segment *segments = object_segments(program->binary->object, &count);
  for (const struct object_segment *segment = segments; segment < segments + count; segment++) {
    uint64_t lead = segment->elf_addr % PAGE_BYTES;
    program->elf_start = segment->elf_addr - lead;
    if (segment->executable && mapped->offset == segment->file_offset - lead &&
        mapped->end - mapped->start == roundup(lead + segment->file_size, (uint64_t)PAGE_BYTES))
      return true;
  }
  return false;
}

struct error *unidentified_program_init(struct unidentified_program *program,
                                        const struct session *session,
                                        const struct raw_dump *dump) {
  *program = (struct unidentified_program){.binary = only_program(&session->binaries)};
  if (!program->binary)
    return error_create("has raw version %u, without build ids to find binaries by; name its "
                        "program, and no other, with --profiled-binary",
                        dump->version);
  if (!dump->segment_count || !fits_extent(program, dump->segments))
    return other_binary(program, dump, "its code has another extent, or is missing from the file");
  return disassembler_create(program->binary->object, &program->disassembler);
}

void unidentified_program_deinit(struct unidentified_program *program) {
  if (program->disassembler)
    disassembler_destroy(program->disassembler);
  *program = (struct unidentified_program){0};
}

static uint32_t stray_location(struct code_table *code) {
  return code_table_address(code, NO_INDEX, UINT64_MAX);
}

uint32_t unidentified_program_locate(struct unidentified_program *program, struct code_table *code,
                                     uint32_t module, uint64_t elf_addr) {
  if (disassembler_call_ends_at(program->disassembler, elf_addr))
    return code_table_address(code, module, elf_addr);
  program->has_stray_pcs = true;
  return stray_location(code);
}

struct error *unidentified_program_check(const struct unidentified_program *program,
                                         struct code_table *code, const struct raw_dump *dump,
                                         const struct heap_contexts *contexts) {
  if (!program->has_stray_pcs)
    return NULL;
  uint32_t stray = stray_location(code);
  for (size_t i = contexts->list.count - dump->stack_count; i < contexts->list.count; i++) {
    /* Where frame pointers end, a stack may end in any word, such as a function's address. */
    struct stack stack = heap_context_stack(contexts, i);
    for (uint32_t k = stack.depth > LEAST_TRUSTED_DEPTH; k < stack.depth; k++)
      if (stack.locations[k] == stray)
        return other_binary(program, dump, "its stacks point at code that is not a call");
  }
  return NULL;
}
