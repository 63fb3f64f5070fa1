/* Debugging information entries: reading one, and what its values stand for.
 *
 * Whatever meets damage tells the reader so. */
#pragma once

#include "symbolize/dwarf/abbrev.h"
#include "symbolize/dwarf/unit.h"

#define BAD_ENTRY "an entry that cannot be decoded"

struct entry {
  struct dwarf_unit *unit;
  uint64_t offset, end;
  const struct abbrev_outline *outline;
  uint8_t classes[FIELD_COUNT];
  uint64_t numbers[FIELD_COUNT]; /* Unset where the class is VALUE_ABSENT. */
};

/* What a unit's first entry says of the rest. A split unit takes its addresses from the skeleton.
 */
struct unit_root {
  struct entry entry;
  bool damaged;
  uint64_t base_addr, addr_base, str_offsets_base, rnglists_base, ranges_base;
};

/* Null if it is damaged. Call this for a unit before reading or walking its entries. */
const struct unit_root *unit_root(struct dwarf_reader *reader, struct dwarf_unit *unit);

/* Null if they are damaged. */
const struct abbrev_table *unit_abbrevs(struct dwarf_reader *reader, struct dwarf_unit *unit);

/* Reads the attributes at `from` into `entry`, and sets only them and its unit. */
void entry_read_fields(struct cursor *from, struct dwarf_unit *unit,
                       const struct abbrev_steps *reads, struct entry *entry);

bool entry_read(struct dwarf_reader *reader, struct dwarf_unit *unit, uint64_t offset,
                enum entry_detail detail, struct entry *entry);

static inline bool entry_has(const struct entry *entry, enum field field) {
  return entry->classes[field] != VALUE_ABSENT;
}

static inline struct value entry_value(const struct entry *entry, enum field field) {
  return (struct value){entry->classes[field], entry_has(entry, field) ? entry->numbers[field] : 0};
}

/* 0 if it is absent. */
static inline uint64_t entry_number(const struct entry *entry, enum field field) {
  bool is_number = entry->classes[field] == VALUE_NUMBER || entry->classes[field] == VALUE_IMPLICIT;
  return is_number ? entry->numbers[field] : 0;
}

/* Null if it is absent, or in a supplementary file that is missing. */
const char *entry_string(struct dwarf_reader *reader, const struct entry *entry, enum field field);

/* The same for a value that was read from `section`. */
const char *unit_string(struct dwarf_reader *reader, const struct dwarf_unit *unit,
                        enum dwarf_section section, struct value value);

/* False if the value is no address. */
bool unit_address(struct dwarf_reader *reader, const struct dwarf_unit *unit, struct value value,
                  uint64_t *addr);

/* Where an entry is. */
struct entry_ref {
  struct dwarf_unit *unit; /* Null for nowhere. */
  uint64_t offset;
};

struct entry_ref entry_reference(struct dwarf_reader *reader, const struct entry *entry,
                                 enum field field);
