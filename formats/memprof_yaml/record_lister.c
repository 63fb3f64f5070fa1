#include "formats/memprof_yaml/record_lister.h"

#include "formats/base/output_parallel.h"
#include "formats/base/parallel.h"
#include "formats/model/stack_profile.h"

enum { LOCATIONS_PER_TASK = 1024, LINES_PER_PIECE = 4096, PREFETCH_DISTANCE = 2 };

/* One of a record's allocation sites or, after the last of those, of its call sites. */
struct place {
  size_t record, site;
};

struct listing {
  struct record_lister *lister;
  const struct heap_records *records;
  struct arena *arenas;     /* By worker. */
  VEC(struct place) bounds; /* Where each piece starts, and where the last ends. */
};

static void spell_chains(void *context, size_t task, unsigned worker) {
  const struct listing *listing = context;
  struct record_lister *lister = listing->lister;
  const struct code_table *code = lister->profile->code;
  struct arena arena = listing->arenas[worker]; /* A copy, off the others' cache line. */
  struct output scratch;
  output_open_memory(&scratch);
  size_t end = MIN((task + 1) * LOCATIONS_PER_TASK, code->locations.count);
  for (size_t i = task * LOCATIONS_PER_TASK; i < end; i++) {
    output_clear(&scratch);
    for (uint32_t k = 0; k < code->locations.items[i].frame_count; k++)
      lister->syntax->frame(&code->locations.items[i].frames[k], &scratch);
    struct bytes text = output_contents(&scratch);
    lister->chain_texts[i] = (struct bytes){arena_copy(&arena, text.data, text.size), text.size};
  }
  output_discard(&scratch);
  listing->arenas[worker] = arena;
}

void record_lister_chain(const struct record_lister *lister, uint32_t location,
                         struct output *out) {
  struct bytes text = lister->chain_texts[location];
  memcpy(output_extend(out, text.size), text.data, text.size);
}

void record_lister_stack(const struct record_lister *lister, size_t context, struct output *out) {
  struct stack stack = heap_context_stack(&lister->profile->contexts, context);
  for (uint32_t i = stack.depth; i-- > 0;)
    record_lister_chain(lister, stack.locations[i], out);
}

void record_lister_fields(const struct record_lister *lister, const struct heap_block *block,
                          struct output *out) {
  for (heap_schema left = lister->schema; left; left &= left - 1) {
    int field = __builtin_ctz(left);
    output_bytes(out, lister->field_labels[field].data, lister->field_labels[field].size);
    output_decimal(out, block->values[field]);
    output_u8(out, '\n');
  }
}

/* A record without any site still has one place, for its head. */
static struct place next_place(const struct heap_records *records, struct place place) {
  const struct heap_record *record = &records->list.items[place.record];
  return place.site + 1 < record->context_count + record->call_site_count
             ? (struct place){place.record, place.site + 1}
             : (struct place){place.record + 1, 0};
}

/* The lines are only estimated: an inline chain counts as one. */
static void plan_pieces(struct listing *listing) {
  const struct heap_contexts *contexts = &listing->lister->profile->contexts;
  size_t lines = LINES_PER_PIECE;
  struct place place = {0};
  for (; place.record < listing->records->list.count; place = next_place(listing->records, place)) {
    if (lines >= LINES_PER_PIECE) {
      vec_push(&listing->bounds, place);
      lines = 0;
    }
    const struct heap_record *record = &listing->records->list.items[place.record];
    lines++;
    if (place.site < record->context_count)
      lines += heap_context_stack(contexts, record->contexts[place.site]).depth;
  }
  vec_push(&listing->bounds, place);
}

static void prefetch_context(const struct heap_contexts *contexts, size_t index) {
  stack_prefetch(heap_context_stack(contexts, index));
  for (unsigned i = 0; i < contexts->field_count; i += 8)
    __builtin_prefetch(&contexts->values.items[(index * contexts->field_count) + i]);
}

static void write_site(const struct record_lister *lister, const struct heap_record *record,
                       size_t site, struct output *out) {
  if (site == 0)
    lister->syntax->record_head(record->guid, out);
  if (site < record->context_count) {
    if (site + PREFETCH_DISTANCE < record->context_count)
      prefetch_context(&lister->profile->contexts, record->contexts[site + PREFETCH_DISTANCE]);
    if (site == 0)
      output_text(out, "    AllocSites:\n");
    lister->syntax->alloc_site(lister, record->contexts[site], out);
  } else if (record->call_site_count) {
    if (site == record->context_count)
      output_text(out, "    CallSites:\n");
    lister->syntax->call_site(lister, &record->call_sites[site - record->context_count], out);
  }
}

static void write_piece(void *context, size_t piece, struct output *out) {
  const struct listing *listing = context;
  struct place end = listing->bounds.items[piece + 1];
  for (struct place at = listing->bounds.items[piece]; at.record < end.record || at.site < end.site;
       at = next_place(listing->records, at))
    write_site(listing->lister, &listing->records->list.items[at.record], at.site, out);
}

void record_lister_write(struct record_lister *lister, const struct heap_records *records,
                         unsigned threads, struct output *out) {
  threads = parallel_thread_count(threads);
  size_t location_count = lister->profile->code->locations.count;
  struct listing listing = {lister, records,
                            .arenas = memory_zeroed(threads, sizeof(struct arena))};
  lister->chain_texts = memory_array(location_count, sizeof *lister->chain_texts);
  parallel_for(threads, howmany(location_count, LOCATIONS_PER_TASK), spell_chains, &listing);
  plan_pieces(&listing);
  output_parallel(out, threads, listing.bounds.count - 1, write_piece, &listing);

  vec_deinit(&listing.bounds);
  for (unsigned i = 0; i < threads; i++)
    arena_deinit(&listing.arenas[i]);
  free(listing.arenas);
  free(lister->chain_texts);
}
