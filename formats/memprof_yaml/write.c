#include "formats/memprof_yaml/write.h"

#include "formats/memprof_yaml/data_access_yaml.h"
#include "formats/memprof_yaml/frame_lines.h"

#include <inttypes.h>

#define FRAME_INDENT "          "

/* LLVM pads a key and its colon to this width. */
enum { KEY_WIDTH = 16 };

struct writer {
  const struct heap_profile *profile;
  heap_schema schema;
  struct output *out;
  const char *field_labels[HEAP_FIELD_COUNT];
  struct bytes *chain_texts; /* By location, made on first use. */
  VEC(char) scratch;
  struct arena arena;
};

static void write_chain(struct writer *writer, uint32_t location) {
  struct bytes *text = &writer->chain_texts[location];
  if (UNLIKELY(!text->data)) {
    const struct location *chain = &writer->profile->code->locations.items[location];
    vec_reserve(&writer->scratch, chain->frame_count * (sizeof FRAME_INDENT + FRAME_LINE_MAX_SIZE));
    char *next = writer->scratch.items;
    for (uint32_t i = 0; i < chain->frame_count; i++) {
      const struct frame *frame = &chain->frames[i];
      next = stpcpy(next, FRAME_INDENT);
      next +=
          frame_line_format(next, frame->guid, frame->line_offset, frame->column, frame->is_inline);
      *next++ = '\n';
    }
    text->size = (size_t)(next - writer->scratch.items);
    text->data = arena_copy(&writer->arena, writer->scratch.items, text->size);
  }
  output_bytes(writer->out, text->data, text->size);
}

static void write_alloc_site(struct writer *writer, size_t context) {
  struct output *out = writer->out;
  output_text(out, "      - Callstack:\n");
  struct stack stack = heap_context_stack(&writer->profile->contexts, context);
  for (uint32_t i = stack.depth; i-- > 0;)
    write_chain(writer, stack.locations[i]);

  output_text(out, "        MemInfoBlock:\n");
  struct heap_block block;
  heap_context_block(&writer->profile->contexts, context, &block);
  for (heap_schema left = writer->schema; left; left &= left - 1) {
    int field = __builtin_ctz(left);
    output_text(out, writer->field_labels[field]);
    output_decimal(out, block.values[field]);
    output_u8(out, '\n');
  }
}

static void write_call_site(struct writer *writer, const struct heap_call_site *site) {
  output_text(writer->out, "      - Frames:\n");
  write_chain(writer, site->location);
  for (uint32_t i = 0; i < site->callee_count; i++)
    output_printf(writer->out, "%s0x%" PRIx64, i ? ", " : "        CalleeGuids:     [ ",
                  site->callees[i]);
  if (site->callee_count)
    output_text(writer->out, " ]\n");
}

static void write_record(struct writer *writer, const struct heap_record *record) {
  output_printf(writer->out, "  - GUID:            0x%" PRIx64 "\n", record->guid);
  if (record->context_count)
    output_text(writer->out, "    AllocSites:\n");
  for (size_t i = 0; i < record->context_count; i++)
    write_alloc_site(writer, record->contexts[i]);
  if (record->call_site_count)
    output_text(writer->out, "    CallSites:\n");
  for (size_t i = 0; i < record->call_site_count; i++)
    write_call_site(writer, &record->call_sites[i]);
}

static void write_records(const struct heap_profile *profile, heap_schema schema,
                          struct output *out) {
  struct writer writer = {.profile = profile, .schema = schema, .out = out};
  writer.chain_texts = memory_zeroed(profile->code->locations.count, sizeof *writer.chain_texts);
  for (size_t i = 0; i < HEAP_FIELD_COUNT; i++) {
    int padding = MAX(KEY_WIDTH - (int)strlen(heap_fields[i].name), 1);
    writer.field_labels[i] =
        arena_printf(&writer.arena, FRAME_INDENT "%s:%*s", heap_fields[i].name, padding, "");
  }

  struct heap_records records;
  heap_records_init(&records, profile);
  output_text(out, records.list.count ? "HeapProfileRecords:\n" : "HeapProfileRecords: []\n");
  for (size_t i = 0; i < records.list.count; i++)
    write_record(&writer, &records.list.items[i]);

  heap_records_deinit(&records);
  free(writer.chain_texts);
  vec_deinit(&writer.scratch);
  arena_deinit(&writer.arena);
}

void memprof_yaml_write_summary(const struct heap_summary *summary, struct output *out) {
  output_printf(out,
                "# MemProfSummary:\n"
                "#   Total contexts: %" PRIu64 "\n"
                "#   Total cold contexts: %" PRIu64 "\n"
                "#   Total hot contexts: %" PRIu64 "\n"
                "#   Maximum cold context total size: %" PRIu64 "\n"
                "#   Maximum warm context total size: %" PRIu64 "\n"
                "#   Maximum hot context total size: %" PRIu64 "\n",
                summary->contexts, summary->cold_contexts, summary->hot_contexts,
                summary->max_cold_size, summary->max_warm_size, summary->max_hot_size);
}

void memprof_yaml_write(const struct heap_profile *profile, heap_schema schema,
                        const struct heap_thresholds *thresholds, struct output *out) {
  struct data_listing listing = {0};
  if (profile->data_access)
    data_listing_init(&listing, profile->data_access);
  struct heap_summary summary = heap_summarize(profile, thresholds);

  output_text(out, "---\n");
  memprof_yaml_write_summary(&summary, out);
  if (profile->data_access)
    data_access_yaml_write_summary(&listing, out);
  output_text(out, "---\n");
  write_records(profile, schema, out);
  if (profile->data_access)
    data_access_yaml_write(&listing, out);
  output_text(out, "...\n");
  data_listing_deinit(&listing);
}
