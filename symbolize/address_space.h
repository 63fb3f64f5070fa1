/* Which module lies where in a process: MemProf's segments, perf's mappings or a maps listing.
 * All zeros is an empty space. */
#pragma once

#include "formats/base/memory.h"

struct mapping {
  uint64_t start, end; /* Runtime addresses; `end` is exclusive. */
  uint64_t offset;     /* What `start` stands for in the module: a file offset or an ELF address. */
  uint32_t module;     /* The caller's number for it. */
  bool executable;
};

struct address_space {
  VEC(struct mapping) mappings; /* Sorted and disjoint. */
};

/* The new mapping replaces what it overlaps, and an old one keeps what remains on either side. */
void address_space_map(struct address_space *space, struct mapping mapping);

/* Null if nothing is mapped there. The result lasts until the space changes. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t runtime_addr);

void address_space_init_copy(struct address_space *space, const struct address_space *from);
void address_space_deinit(struct address_space *space);

static inline uint64_t mapping_translate(const struct mapping *mapping, uint64_t runtime_addr) {
  return runtime_addr - mapping->start + mapping->offset;
}

enum addr_kind {
  ADDR_EXACT,  /* A sampled PC, or a return address that its producer has already moved. */
  ADDR_RETURN, /* Points just past a call. */
};

/* The address to look up: the one place where a return address is moved into its call. */
static inline uint64_t addr_for_lookup(uint64_t addr, enum addr_kind kind) {
  return kind == ADDR_RETURN && addr ? addr - 1 : addr;
}
