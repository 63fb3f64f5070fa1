#include "converter/views/raw_listing.h"

#include "formats/base/output_parallel.h"
#include "formats/memprof_yaml/name.h"
#include "formats/memprof_yaml/write.h"
#include "formats/model/stack_profile.h"

#include <inttypes.h>

#define FIELD_INDENT "        "

enum { ENTRIES_PER_PIECE = 32, PREFETCH_DISTANCE = 2 };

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

/* Nearly all of the listing is frames and field names, so each is put into words once. */
struct phrases {
  struct bytes field_labels[HEAP_FIELD_COUNT];
  struct arena arena;
  struct output all;
  size_t *starts; /* By location, with one more for the end. */
};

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

static void phrases_init(struct phrases *texts, const struct code_table *code) {
  for (enum heap_field field = 0; field < HEAP_FIELD_COUNT; field++) {
    const char *label =
        arena_printf(&texts->arena, "\n" FIELD_INDENT "%s: ", heap_fields[field].name);
    texts->field_labels[field] = (struct bytes){(const uint8_t *)label, strlen(label)};
  }
  output_open_memory(&texts->all);
  texts->starts = memory_zeroed(code->locations.count + 1, sizeof *texts->starts);
  for (size_t i = 0; i < code->locations.count; i++) {
    const struct location *chain = &code->locations.items[i];
    for (uint32_t j = 0; j < chain->frame_count; j++)
      write_frame(&chain->frames[j], &texts->all);
    texts->starts[i + 1] = output_offset(&texts->all);
  }
}

static void write_block(const struct heap_contexts *contexts, size_t index,
                        const struct phrases *texts, struct output *out) {
  struct heap_block block;
  heap_context_block(contexts, index, &block);
  struct heap_histogram histogram = contexts->histograms.items[index];
  block.values[HEAP_ACCESS_HISTOGRAM_SIZE] = histogram.count;
  output_text(out, "      MemInfoBlock:");
  for (enum heap_field field = 0; field < HEAP_FIELD_COUNT; field++) {
    output_bytes(out, texts->field_labels[field].data, texts->field_labels[field].size);
    output_decimal(out, block.values[field]);
  }
  output_u8(out, '\n');
  if (histogram.count == 0)
    return;
  output_text(out, FIELD_INDENT "AccessHistogramValues:");
  for (uint32_t i = 0; i < histogram.count; i++) {
    output_u8(out, ' ');
    output_decimal(out, histogram.cells[i]);
  }
  output_u8(out, '\n');
}

static void write_alloc_site(const struct heap_contexts *contexts, size_t index,
                             const struct phrases *texts, struct output *out) {
  const uint8_t *all = output_contents(&texts->all).data;
  output_text(out, "    -\n      Callstack:\n");
  struct stack stack = heap_context_stack(contexts, index);
  for (uint32_t i = stack.depth; i-- > 0;) {
    const size_t *start = &texts->starts[stack.locations[i]];
    output_bytes(out, all + start[0], start[1] - start[0]);
  }
  write_block(contexts, index, texts, out);
}

static void write_call_sites(const struct code_table *code, const struct heap_record *record,
                             struct output *out) {
  if (record->call_site_count)
    output_text(out, "    CallSites:\n");
  for (size_t i = 0; i < record->call_site_count; i++) {
    const struct location *chain = &code->locations.items[record->call_sites[i].location];
    /* LLVM makes each frame of a call site an entry of its own. */
    for (uint32_t j = 0; j < chain->frame_count; j++) {
      output_text(out, "    -\n");
      write_frame(&chain->frames[j], out);
    }
  }
}

/* One of a record's allocation sites or, after the last, its call sites. */
struct entry {
  const struct heap_record *record;
  size_t position;
};

struct body {
  const struct heap_profile *profile;
  struct phrases texts;
  VEC(struct entry) entries;
};

static void prefetch_context(const struct heap_contexts *contexts, size_t index) {
  stack_prefetch(heap_context_stack(contexts, index));
  for (unsigned i = 0; i < contexts->field_count; i += 8)
    __builtin_prefetch(&contexts->values.items[(index * contexts->field_count) + i]);
}

static void write_piece(void *context, size_t piece, struct output *out) {
  const struct body *body = context;
  size_t end = MIN((piece + 1) * ENTRIES_PER_PIECE, body->entries.count);
  for (size_t i = piece * ENTRIES_PER_PIECE; i < end; i++) {
    const struct heap_record *record = body->entries.items[i].record;
    size_t position = body->entries.items[i].position;
    if (position == 0)
      output_printf(out, "  -\n    FunctionGUID: %" PRIu64 "\n%s", record->guid,
                    record->context_count ? "    AllocSites:\n" : "");
    if (position + PREFETCH_DISTANCE < record->context_count)
      prefetch_context(&body->profile->contexts, record->contexts[position + PREFETCH_DISTANCE]);
    if (position < record->context_count)
      write_alloc_site(&body->profile->contexts, record->contexts[position], &body->texts, out);
    else
      write_call_sites(body->profile->code, record, out);
  }
}

static void write_body(const struct heap_profile *profile, const struct heap_records *records,
                       unsigned threads, struct output *out) {
  struct body body = {.profile = profile};
  phrases_init(&body.texts, profile->code);
  for (size_t i = 0; i < records->list.count; i++)
    for (size_t position = 0; position <= records->list.items[i].context_count; position++)
      vec_push(&body.entries, (struct entry){&records->list.items[i], position});
  output_text(out, "  Records:\n");
  output_parallel(out, threads, howmany(body.entries.count, ENTRIES_PER_PIECE), write_piece, &body);
  vec_deinit(&body.entries);
  output_discard(&body.texts.all);
  free(body.texts.starts);
  arena_deinit(&body.texts.arena);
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
