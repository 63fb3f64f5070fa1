#include "formats/memprof_indexed/record_writer.h"

#include "formats/base/output_parallel.h"

enum { CONTEXTS_PER_PIECE = 8192, PREFETCH_DISTANCE = 8 };

static unsigned section_of(const struct record_writer *writer) {
  return writer->options->versions.section;
}

static uint64_t stack_size(const struct record_writer *writer, uint32_t source) {
  if (section_of(writer) == 0)
    return (1 + (uint64_t)radix_find(writer->stacks, source)->frame_count) * sizeof(uint64_t);
  return section_of(writer) == 2 ? sizeof(uint64_t) : sizeof(uint32_t);
}

static inline void write_stack(const struct record_writer *writer, uint32_t source,
                               struct output *out) {
  const struct radix_stack *stack = radix_find(writer->stacks, source);
  if (section_of(writer) >= 3) {
    output_u32(out, stack->position);
  } else if (section_of(writer) == 2) {
    output_u64(out, stack->position);
  } else {
    output_u64(out, stack->frame_count);
    frame_table_write_ids(writer->stacks->frames, radix_locations(writer->stacks, source), out);
  }
}

static uint64_t record_size(const struct record_writer *writer, const struct heap_record *record) {
  uint64_t size = (2 * sizeof(uint64_t)) + (record->context_count * writer->block_size);
  for (size_t i = 0; i < record->context_count; i++)
    size += stack_size(writer, record->contexts[i]);
  for (size_t i = 0; i < record->call_site_count; i++) {
    const struct heap_call_site *site = &record->call_sites[i];
    size += stack_size(writer, radix_source_of_call_site(writer->stacks, site));
    if (section_of(writer) == 4)
      size += (1 + (uint64_t)site->callee_count) * sizeof(uint64_t);
  }
  return size;
}

void record_writer_init(struct record_writer *writer, const struct radix_array *stacks,
                        const struct indexed_options *options) {
  *writer = (struct record_writer){.options = options, .stacks = stacks};
  for (unsigned field = 0; field < HEAP_FIELD_COUNT; field++)
    if (options->schema & HEAP_FIELD_BIT(field))
      writer->block_size += heap_fields[field].width;
  heap_records_init(&writer->records, stacks->profile);
  for (size_t i = 0; i < writer->records.list.count; i++) {
    const struct heap_record *record = &writer->records.list.items[i];
    vec_push(&writer->table.items, (struct table_item){.key = record->guid,
                                                       .data_size = record_size(writer, record),
                                                       .number = i});
  }
}

void record_writer_deinit(struct record_writer *writer) {
  heap_records_deinit(&writer->records);
  vec_deinit(&writer->table.items);
  vec_deinit(&writer->pieces);
}

static void write_block(const struct record_writer *writer, uint32_t context, struct output *out) {
  const struct heap_contexts *contexts = &writer->stacks->profile->contexts;
  uint64_t values[HEAP_FIELD_COUNT];
  heap_context_stored(contexts, context, values);
  for (unsigned slot = 0; slot < contexts->field_count; slot++) {
    unsigned field = contexts->fields[slot];
    if (!(writer->options->schema & HEAP_FIELD_BIT(field)))
      continue;
    if (heap_fields[field].width == sizeof(uint32_t))
      output_u32(out, (uint32_t)values[slot]);
    else
      output_u64(out, values[slot]);
  }
}

static void write_alloc_sites(const struct record_writer *writer, const uint32_t *contexts,
                              size_t count, struct output *out) {
  const struct heap_contexts *all = &writer->stacks->profile->contexts;
  for (size_t i = 0; i < count; i++) {
    size_t ahead = contexts[MIN(i + PREFETCH_DISTANCE, count - 1)];
    __builtin_prefetch(&all->values.items[ahead * all->field_count]);
    write_stack(writer, contexts[i], out);
    write_block(writer, contexts[i], out);
  }
}

static void write_call_sites(const struct record_writer *writer, const struct heap_record *record,
                             struct output *out) {
  output_u64(out, record->call_site_count);
  for (size_t i = 0; i < record->call_site_count; i++) {
    const struct heap_call_site *site = &record->call_sites[i];
    write_stack(writer, radix_source_of_call_site(writer->stacks, site), out);
    if (section_of(writer) != 4)
      continue;
    output_u64(out, site->callee_count);
    for (uint32_t k = 0; k < site->callee_count; k++)
      output_u64(out, site->callees[k]);
  }
}

static const struct heap_record *record_at(const struct record_writer *writer, size_t item) {
  return &writer->records.list.items[writer->table.items.items[item].number];
}

static void write_piece(void *context, size_t index, struct output *out) {
  const struct record_writer *writer = context;
  struct record_piece at = writer->pieces.items[index];
  struct record_piece end = writer->pieces.items[index + 1];
  for (; at.item < end.item || (at.item == end.item && end.context);
       at = (struct record_piece){.item = at.item + 1}) {
    const struct heap_record *record = record_at(writer, at.item);
    if (!at.context) {
      table_writer_begin_item(&writer->table, at.item, out);
      output_u64(out, record->context_count);
    }
    size_t stop = at.item < end.item ? record->context_count : end.context;
    write_alloc_sites(writer, record->contexts + at.context, stop - at.context, out);
    if (at.item < end.item)
      write_call_sites(writer, record, out);
  }
}

/* One function may hold most of the contexts, so pieces also end inside records. */
static void cut_into_pieces(struct record_writer *writer) {
  vec_push(&writer->pieces, (struct record_piece){0});
  size_t room = CONTEXTS_PER_PIECE;
  for (size_t item = 0; item < writer->table.items.count; item++) {
    size_t count = record_at(writer, item)->context_count;
    for (; room < count; room += CONTEXTS_PER_PIECE)
      vec_push(&writer->pieces, (struct record_piece){item, room});
    room -= count;
  }
  vec_push(&writer->pieces, (struct record_piece){.item = writer->table.items.count});
}

void record_writer_write(struct record_writer *writer, struct output *out) {
  cut_into_pieces(writer);
  output_parallel(out, writer->options->threads, writer->pieces.count - 1, write_piece, writer);
  table_writer_finish(&writer->table, out);
}
