/* Listing a profile's records on several threads, in either of LLVM's YAML forms.
 *
 * Nearly all of a listing is frames, so each location is put into words once. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/heap_records.h"

struct record_lister;

/* The parts in which the forms differ. They are called on several threads at once. */
struct record_syntax {
  void (*frame)(const struct frame *frame, struct output *out);
  void (*record_head)(uint64_t guid, struct output *out);
  void (*alloc_site)(const struct record_lister *lister, size_t context, struct output *out);
  void (*call_site)(const struct record_lister *lister, const struct heap_call_site *site,
                    struct output *out);
};

/* The caller fills in all but the last. */
struct record_lister {
  const struct record_syntax *syntax;
  const struct heap_profile *profile;
  heap_schema schema;
  struct bytes field_labels[HEAP_FIELD_COUNT]; /* What stands before each value. */
  struct bytes *chain_texts;                   /* By location. */
};

void record_lister_write(struct record_lister *lister, const struct heap_records *records,
                         unsigned threads, struct output *out);

/* For the functions of a syntax: the frames of a location, those of a context from its leaf on, and
 * a line for each field of the schema. */
void record_lister_chain(const struct record_lister *lister, uint32_t location, struct output *out);
void record_lister_stack(const struct record_lister *lister, size_t context, struct output *out);
void record_lister_fields(const struct record_lister *lister, const struct heap_block *block,
                          struct output *out);
