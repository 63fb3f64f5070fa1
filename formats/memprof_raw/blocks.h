/* The MIB section of a raw dump: for each stack id a MemInfoBlock and, from version 4, the cells of
 * its histogram. Later versions only add fields at the end of the block. */
#pragma once

#include "formats/memprof_raw/section.h"
#include "formats/model/heap_contexts.h"

typedef VEC(uint64_t) stack_id_list;

/* The fields that reading this version gives. */
heap_schema raw_schema(unsigned version);

/* The least size of an entry. */
size_t raw_block_entry_size(unsigned version);

/* Adds `count` contexts, as yet without stacks, and appends the id that each one names. */
void raw_read_blocks(struct raw_section *section, unsigned version, uint64_t count,
                     struct heap_contexts *contexts, stack_id_list *ids);
