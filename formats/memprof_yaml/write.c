#include "formats/memprof_yaml/write.h"

#include "formats/memprof_yaml/data_access_yaml.h"
#include "formats/memprof_yaml/frame_lines.h"
#include "formats/memprof_yaml/record_lister.h"

#include <inttypes.h>

#define FRAME_INDENT "          "

/* LLVM pads a key and its colon to this width. */
enum { KEY_WIDTH = 16 };

static void write_frame(const struct frame *frame, struct output *out) {
  char line[FRAME_LINE_MAX_SIZE];
  size_t size =
      frame_line_format(line, frame->guid, frame->line_offset, frame->column, frame->is_inline);
  output_text(out, FRAME_INDENT);
  output_bytes(out, line, size);
  output_u8(out, '\n');
}

static void write_record_head(uint64_t guid, struct output *out) {
  output_printf(out, "  - GUID:            0x%" PRIx64 "\n", guid);
}

static void write_alloc_site(const struct record_lister *lister, size_t context,
                             struct output *out) {
  output_text(out, "      - Callstack:\n");
  record_lister_stack(lister, context, out);
  output_text(out, "        MemInfoBlock:\n");
  struct heap_block block;
  heap_context_block(&lister->profile->contexts, context, &block);
  record_lister_fields(lister, &block, out);
}

static void write_call_site(const struct record_lister *lister, const struct heap_call_site *site,
                            struct output *out) {
  output_text(out, "      - Frames:\n");
  record_lister_chain(lister, site->location, out);
  for (uint32_t i = 0; i < site->callee_count; i++)
    output_printf(out, "%s0x%" PRIx64, i ? ", " : "        CalleeGuids:     [ ", site->callees[i]);
  if (site->callee_count)
    output_text(out, " ]\n");
}

static const struct record_syntax syntax = {write_frame, write_record_head, write_alloc_site,
                                            write_call_site};

static void write_records(const struct heap_profile *profile, heap_schema schema, unsigned threads,
                          struct output *out) {
  struct record_lister lister = {.syntax = &syntax, .profile = profile, .schema = schema};
  struct arena arena = {0};
  for (size_t i = 0; i < HEAP_FIELD_COUNT; i++) {
    int padding = MAX(KEY_WIDTH - (int)strlen(heap_fields[i].name), 1);
    const char *label =
        arena_printf(&arena, FRAME_INDENT "%s:%*s", heap_fields[i].name, padding, "");
    lister.field_labels[i] = (struct bytes){(const uint8_t *)label, strlen(label)};
  }

  struct heap_records records;
  heap_records_init(&records, profile);
  output_text(out, records.list.count ? "HeapProfileRecords:\n" : "HeapProfileRecords: []\n");
  record_lister_write(&lister, &records, threads, out);
  heap_records_deinit(&records);
  arena_deinit(&arena);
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
                        const struct heap_thresholds *thresholds, unsigned threads,
                        struct output *out) {
  struct data_listing listing = {0};
  if (profile->data_access)
    data_listing_init(&listing, profile->data_access);
  struct heap_summary summary = heap_summarize(profile, thresholds);

  output_text(out, "---\n");
  memprof_yaml_write_summary(&summary, out);
  if (profile->data_access)
    data_access_yaml_write_summary(&listing, out);
  output_text(out, "---\n");
  write_records(profile, schema, threads, out);
  if (profile->data_access)
    data_access_yaml_write(&listing, out);
  output_text(out, "...\n");
  data_listing_deinit(&listing);
}
