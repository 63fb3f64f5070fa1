#include "converter/views/raw_listing.h"

#include "formats/memprof_yaml/name.h"
#include "formats/memprof_yaml/record_lister.h"
#include "formats/memprof_yaml/write.h"

#include <inttypes.h>

#define FIELD_INDENT "        "

void raw_layout_add(struct raw_layout *layout, const struct raw_dump *dump) {
  if (layout->version == 0)
    layout->version = dump->version;
  for (size_t i = 0; i < dump->segment_count; i++) {
    const struct raw_segment *segment = &dump->segments[i];
    uint64_t addresses[] = {segment->start, segment->end, segment->offset};
    uint8_t key[sizeof addresses + sizeof segment->build_id];
    memcpy(mempcpy(key, addresses, sizeof addresses), &segment->build_id, sizeof segment->build_id);
    if (interner_add(&layout->segment_keys, key, sizeof key) == layout->segments.count)
      vec_push(&layout->segments, *segment);
  }
}

void raw_layout_deinit(struct raw_layout *layout) {
  vec_deinit(&layout->segments);
  interner_deinit(&layout->segment_keys);
}

static void write_frame(const struct frame *frame, struct output *out) {
  output_text(out, "      -\n" FIELD_INDENT "Function: ");
  output_decimal(out, frame->guid);
  output_text(out, "\n" FIELD_INDENT "SymbolName: ");
  const char *name = frame->name ? frame->name : "<None>";
  memprof_yaml_write_name((struct bytes){(const uint8_t *)name, strlen(name)}, out);
  output_text(out, FIELD_INDENT "LineOffset: ");
  output_decimal(out, frame->line_offset);
  output_text(out, "\n" FIELD_INDENT "Column: ");
  output_decimal(out, frame->column);
  output_text(out,
              frame->is_inline ? "\n" FIELD_INDENT "Inline: 1\n" : "\n" FIELD_INDENT "Inline: 0\n");
}

static void write_record_head(uint64_t guid, struct output *out) {
  output_printf(out, "  -\n    FunctionGUID: %" PRIu64 "\n", guid);
}

static void write_alloc_site(const struct record_lister *lister, size_t context,
                             struct output *out) {
  output_text(out, "    -\n      Callstack:\n");
  record_lister_stack(lister, context, out);
  struct heap_block block;
  heap_context_block(&lister->profile->contexts, context, &block);
  struct heap_histogram histogram = lister->profile->contexts.histograms.items[context];
  block.values[HEAP_ACCESS_HISTOGRAM_SIZE] = histogram.count;
  output_text(out, "      MemInfoBlock:\n");
  record_lister_fields(lister, &block, out);
  if (histogram.count == 0)
    return;
  output_text(out, FIELD_INDENT "AccessHistogramValues:");
  for (uint32_t i = 0; i < histogram.count; i++) {
    output_u8(out, ' ');
    output_decimal(out, histogram.cells[i]);
  }
  output_u8(out, '\n');
}

/* LLVM makes each frame of a call site an entry of its own. */
static void write_call_site(const struct record_lister *lister, const struct heap_call_site *site,
                            struct output *out) {
  const struct location *chain = &lister->profile->code->locations.items[site->location];
  for (uint32_t i = 0; i < chain->frame_count; i++) {
    output_text(out, "    -\n");
    write_frame(&chain->frames[i], out);
  }
}

static const struct record_syntax syntax = {write_frame, write_record_head, write_alloc_site,
                                            write_call_site};

static void write_body(const struct heap_profile *profile, const struct heap_records *records,
                       unsigned threads, struct output *out) {
  struct record_lister lister = {.syntax = &syntax, .profile = profile, .schema = HEAP_SCHEMA_FULL};
  struct arena arena = {0};
  for (size_t i = 0; i < HEAP_FIELD_COUNT; i++) {
    const char *label = arena_printf(&arena, FIELD_INDENT "%s: ", heap_fields[i].name);
    lister.field_labels[i] = (struct bytes){(const uint8_t *)label, strlen(label)};
  }
  output_text(out, "  Records:\n");
  record_lister_write(&lister, records, threads, out);
  arena_deinit(&arena);
}

static void write_head(const struct heap_profile *profile, const struct heap_records *records,
                       const struct raw_layout *layout, struct output *out) {
  size_t alloc_sites = 0;
  size_t alloc_functions = 0;
  for (size_t i = 0; i < records->list.count; i++) {
    alloc_sites += records->list.items[i].context_count;
    alloc_functions += records->list.items[i].context_count > 0;
  }
  output_printf(out,
                "MemprofProfile:\n"
                "  Summary:\n"
                "    Version: %u\n"
                "    NumSegments: %zu\n"
                "    NumMibInfo: %zu\n"
                "    NumAllocFunctions: %zu\n"
                "    NumStackOffsets: %zu\n"
                "  Segments:\n",
                layout->version, layout->segments.count, alloc_sites, alloc_functions,
                profile->contexts.list.count);
  for (size_t i = 0; i < layout->segments.count; i++) {
    const struct raw_segment *segment = &layout->segments.items[i];
    output_printf(out,
                  "  -\n"
                  "    BuildId: %s\n"
                  "    Start: 0x%" PRIX64 "\n"
                  "    End: 0x%" PRIX64 "\n"
                  "    Offset: 0x%" PRIX64 "\n",
                  segment->build_id.size ? build_id_format(&segment->build_id).hex : "<None>",
                  segment->start, segment->end, segment->offset);
  }
}

void raw_listing_write(const struct heap_profile *profile, const struct raw_layout *layout,
                       const struct job *job, struct output *out) {
  struct heap_summary summary = heap_summarize(profile, &job->thresholds);
  struct heap_records records;
  heap_records_init(&records, profile);
  output_text(out, "---\n");
  memprof_yaml_write_summary(&summary, out);
  write_head(profile, &records, layout, out);
  write_body(profile, &records, job->threads, out);
  heap_records_deinit(&records);
}
