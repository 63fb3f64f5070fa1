/* The MemProf section. Its header has these u64s, all offsets from the start of the file:
 *
 *   0      record table, frame payload, frame table
 *   2      2, the same three, stack payload, stack table
 *   3      3, radix array, record payload, record table
 *   4      4, the same three, data accesses or 0; then the summary
 *
 * Then comes the schema. Sections 0 and 2 go on with the tables of records, frames and, in 2,
 * stacks. Sections 3 and 4 go on with the frames as an array, the radix array, the table of records
 * and the data accesses. Everything is laid out before it is written, so the output may be a pipe.
 */
#include "formats/memprof_indexed/write.h"

#include "formats/base/parallel.h"
#include "formats/memprof_indexed/container.h"
#include "formats/memprof_indexed/data_access_codec.h"
#include "formats/memprof_indexed/record_writer.h"

enum { SUMMARY_FIELD_COUNT = 6, PARALLEL_FROM_CONTEXTS = 1024 };

struct section {
  const struct heap_profile *profile;
  const struct indexed_options *options;
  unsigned version;
  struct frame_table frames;
  struct radix_array radix;
  struct record_writer records;
  struct table_writer frame_items, stack_items; /* Before section 3. */
  struct output data_accesses;                  /* In section 4. */
  struct heap_summary summary;                  /* In section 4. */
  uint64_t radix_offset, data_access_offset, end;
};

static void write_summary(const struct heap_summary *summary, struct output *out) {
  const uint64_t fields[SUMMARY_FIELD_COUNT] = {summary->contexts,      summary->cold_contexts,
                                                summary->hot_contexts,  summary->max_cold_size,
                                                summary->max_warm_size, summary->max_hot_size};
  output_u32(out, SUMMARY_FIELD_COUNT);
  for (size_t i = 0; i < SUMMARY_FIELD_COUNT; i++)
    output_u64(out, fields[i]);
}

static void write_header(const struct section *section, struct output *out) {
  if (section->version != 0)
    output_u64(out, section->version);
  if (section->version >= 3) {
    output_u64(out, section->radix_offset);
    output_u64(out, section->records.table.payload);
  }
  output_u64(out, section->records.table.directory);
  if (section->version < 3) {
    output_u64(out, section->frame_items.payload);
    output_u64(out, section->frame_items.directory);
  }
  if (section->version == 2) {
    output_u64(out, section->stack_items.payload);
    output_u64(out, section->stack_items.directory);
  }
  if (section->version == 4) {
    output_u64(out, section->data_access_offset);
    write_summary(&section->summary, out);
  }
  heap_schema schema = section->profile->contexts.schema;
  output_u64(out, (uint64_t)__builtin_popcount(schema));
  for (unsigned field = 0; field < HEAP_FIELD_COUNT; field++)
    if (schema & HEAP_FIELD_BIT(field))
      output_u64(out, field + 1);
}

static uint64_t header_size(const struct section *section) {
  struct output trial;
  output_open_memory(&trial);
  write_header(section, &trial);
  uint64_t size = output_offset(&trial);
  output_discard(&trial);
  return size;
}

static struct error *plan_tables(struct section *section, uint64_t offset) {
  for (size_t i = 0; i < section->frames.frames.count; i++)
    vec_push(&section->frame_items.items,
             (struct table_item){.key = i, .data_size = INDEXED_FRAME_SIZE, .number = i});
  for (size_t i = 0; section->version == 2 && i < section->radix.stacks.count; i++) {
    struct radix_stack stack = section->radix.stacks.items[i];
    if (!radix_is_repeat(&section->radix, i))
      vec_push(&section->stack_items.items,
               (struct table_item){.key = stack.position,
                                   .data_size = stack.frame_count * sizeof(uint64_t),
                                   .number = stack.source});
  }
  section->stack_items.omits_key_length = true;
  struct error *err = table_writer_plan(&section->records.table, offset);
  if (!err)
    err = table_writer_plan(&section->frame_items, section->records.table.end);
  if (!err)
    err = table_writer_plan(&section->stack_items, section->frame_items.end);
  section->end = section->version == 2 ? section->stack_items.end : section->frame_items.end;
  return err;
}

static void write_tables(struct section *section, struct output *out) {
  record_writer_write(&section->records, out);
  for (size_t i = 0; i < section->frame_items.items.count; i++) {
    table_writer_begin_item(&section->frame_items, i, out);
    frame_table_write_frame(&section->frames, section->frame_items.items.items[i].number, out);
  }
  table_writer_finish(&section->frame_items, out);
  if (section->version != 2)
    return;
  for (size_t i = 0; i < section->stack_items.items.count; i++) {
    uint32_t source = (uint32_t)section->stack_items.items.items[i].number;
    table_writer_begin_item(&section->stack_items, i, out);
    frame_table_write_ids(&section->frames, radix_locations(&section->radix, source), out);
  }
  table_writer_finish(&section->stack_items, out);
}

static struct error *plan_arrays(struct section *section, uint64_t offset) {
  section->radix_offset = offset + (section->frames.frames.count * INDEXED_FRAME_SIZE);
  struct error *err =
      table_writer_plan(&section->records.table,
                        section->radix_offset + (section->radix.cell_count * sizeof(uint32_t)));
  if (section->version == 4)
    section->summary = heap_summarize(section->profile, &section->options->thresholds);
  if (section->version == 4 && section->profile->data_access) {
    section->data_access_offset = section->records.table.end;
    data_access_write(section->profile->data_access, &section->data_accesses);
  }
  section->end = section->records.table.end + output_offset(&section->data_accesses);
  return err;
}

static void write_arrays(struct section *section, struct output *out) {
  for (size_t i = 0; i < section->frames.frames.count; i++)
    frame_table_write_frame(&section->frames, i, out);
  radix_array_write(&section->radix, section->options->threads, out);
  record_writer_write(&section->records, out);
  struct bytes data_accesses = output_contents(&section->data_accesses);
  output_bytes(out, data_accesses.data, data_accesses.size);
}

/* Stacks and records do not depend on each other until they are written. */
static void prepare_part(void *context, size_t part, unsigned worker) {
  (void)worker;
  struct section *section = context;
  if (part == 0) {
    frame_table_init(&section->frames, section->profile->code);
    radix_array_plan(&section->radix, section->profile, &section->frames,
                     section->options->threads);
  } else {
    record_writer_init(&section->records, section->profile, section->options);
  }
}

struct error *indexed_write(const struct heap_profile *profile,
                            const struct indexed_options *options, struct output *out) {
  struct container container = {.version = options->versions.container, .pgo = profile->pgo};
  struct section section = {
      .profile = profile, .options = options, .version = options->versions.section};
  bool has_arrays = section.version >= 3;
  uint64_t start = container_head_size(&container);
  output_open_memory(&section.data_accesses);
  parallel_for(profile->contexts.list.count < PARALLEL_FROM_CONTEXTS ? 1 : options->threads, 2,
               prepare_part, &section);

  struct error *err = radix_array_check_size(&section.radix);
  if (!err) {
    record_writer_fill_table(&section.records, &section.radix);
    err = (has_arrays ? plan_arrays : plan_tables)(&section, start + header_size(&section));
  }
  if (!err) {
    container_write_head(&container, section.end - start, out);
    write_header(&section, out);
    (has_arrays ? write_arrays : write_tables)(&section, out);
    container_write_tail(&container, out);
  }

  output_discard(&section.data_accesses);
  vec_deinit(&section.frame_items.items);
  vec_deinit(&section.stack_items.items);
  record_writer_deinit(&section.records);
  radix_array_deinit(&section.radix);
  frame_table_deinit(&section.frames);
  return err;
}
