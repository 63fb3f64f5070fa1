#include "formats/memprof_indexed/record_writer.h"

#include "formats/base/output_parallel.h"

enum { CONTEXTS_PER_PIECE = 8192, PREFETCH_DISTANCE = 24 };

static unsigned section_of(const struct record_writer *writer) {
  return writer->options->versions.section;
}

static uint64_t frame_count_of(const struct record_writer *writer, uint32_t source) {
  struct stack stack = radix_locations(writer->stacks, source);
  uint64_t count = 0;
  for (uint32_t i = 0; i < stack.depth; i++)
    count += writer->stacks->frames->runs[stack.locations[i]].count;
  return count;
}

static uint64_t stack_size(const struct record_writer *writer, uint32_t source) {
  if (section_of(writer) == 0)
    return (1 + frame_count_of(writer, source)) * sizeof(uint64_t);
  return section_of(writer) == 2 ? sizeof(uint64_t) : sizeof(uint32_t);
}

static inline void write_stack(const struct record_writer *writer, uint32_t source,
                               struct output *out) {
  if (section_of(writer) >= 3) {
    output_u32(out, writer->stacks->positions[source]);
  } else if (section_of(writer) == 2) {
    output_u64(out, writer->stacks->positions[source]);
  } else {
    output_u64(out, frame_count_of(writer, source));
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

void record_writer_init(struct record_writer *writer, const struct heap_profile *profile,
                        const struct indexed_options *options) {
  *writer = (struct record_writer){.options = options};
  const struct heap_contexts *contexts = &profile->contexts;
  writer->field_count = contexts->field_count;
  for (unsigned slot = 0; slot < contexts->field_count; slot++) {
    writer->widths[slot] = heap_fields[contexts->fields[slot]].width;
    writer->block_size += writer->widths[slot];
  }
  writer->is_plain = true;
  for (size_t i = 0; i < contexts->list.count; i++)
    writer->is_plain &= heap_context_is_plain(contexts, i);
  heap_records_init(&writer->records, profile);
}

void record_writer_fill_table(struct record_writer *writer, const struct radix_array *stacks) {
  writer->stacks = stacks;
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

static inline void write_block(const struct record_writer *writer, const uint64_t *values,
                               struct output *out) {
  /* Every field is stored as 8 bytes, and the next overwrites what was too much. */
  uint8_t *at = output_extend(out, writer->block_size + sizeof(uint32_t));
  out->next -= sizeof(uint32_t);
  for (unsigned slot = 0, count = writer->field_count; slot < count; slot++) {
    size_t width = writer->widths[slot];
    store_le64(at, values[slot]);
    at += width;
  }
}

static void write_alloc_sites(const struct record_writer *writer, const uint32_t *contexts,
                              size_t count, struct output *out) {
  const struct heap_contexts *all = &writer->stacks->profile->contexts;
  for (size_t i = 0; i < count; i++) {
    size_t ahead = contexts[MIN(i + PREFETCH_DISTANCE, count - 1)];
    __builtin_prefetch(heap_context_values(all, ahead));
    __builtin_prefetch(heap_context_values(all, ahead + 1) - 1);
    __builtin_prefetch(&writer->stacks->positions[ahead]);
    write_stack(writer, contexts[i], out);
    if (writer->is_plain) {
      write_block(writer, heap_context_values(all, contexts[i]), out);
    } else {
      uint64_t fitted[HEAP_FIELD_COUNT];
      heap_context_fit(all, contexts[i], fitted);
      write_block(writer, fitted, out);
    }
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
