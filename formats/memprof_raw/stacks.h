/* The stack section of a raw dump: for each stack id a count and that many PCs, leaf first. */
#pragma once

#include "formats/memprof_raw/blocks.h"
#include "formats/memprof_raw/read.h"

enum { RAW_STACK_ENTRY_SIZE = 16 };

/* Gives the last ids->count contexts the stacks that their ids name, and fills in the counts of
 * `dump`. */
void raw_read_stacks(struct raw_section *section, uint64_t count, const stack_id_list *ids,
                     const struct raw_visitor *visitor, unsigned threads, struct raw_dump *dump,
                     struct heap_contexts *contexts);
