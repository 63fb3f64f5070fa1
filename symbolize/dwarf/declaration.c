#include "symbolize/dwarf/declaration.h"

#include "symbolize/symbolizer.h"

struct search {
  struct entry_ref seen[MAX_REFERENCE_CHAIN], pending[MAX_REFERENCE_CHAIN];
  size_t seen_count, pending_count;
};

static void follow(struct dwarf_reader *reader, struct search *search, const struct entry *entry,
                   enum field field) {
  if (!entry_has(entry, field))
    return;
  struct entry_ref ref = entry_reference(reader, entry, field);
  if (!ref.unit)
    return;
  for (size_t i = 0; i < search->seen_count; i++)
    if (search->seen[i].unit == ref.unit && search->seen[i].offset == ref.offset)
      return;
  if (search->seen_count == MAX_REFERENCE_CHAIN) {
    reader_fail(reader, "a chain of references past the limit of 32 entries");
    return;
  }
  search->seen[search->seen_count++] = ref;
  search->pending[search->pending_count++] = ref;
}

struct declaration declaration_of(struct dwarf_reader *reader, const struct entry *entry,
                                  bool short_name) {
  struct search search;
  search.seen[0] = (struct entry_ref){entry->unit, entry->offset};
  search.seen_count = 1;
  search.pending_count = 0;
  struct declaration found = {0};
  bool has_best_name = false;
  bool has_line = false;
  for (struct entry next;; entry = &next) {
    if (!has_best_name) {
      const char *best = entry_string(reader, entry, short_name ? FIELD_NAME : FIELD_LINKAGE_NAME);
      has_best_name = best != NULL;
      if (best || !found.name)
        found.name = best ? best : entry_string(reader, entry, FIELD_NAME);
    }
    if (!has_line) {
      has_line = entry_has(entry, FIELD_DECL_LINE);
      found.line = (uint32_t)entry_number(entry, FIELD_DECL_LINE);
    }
    if (!found.file_unit && entry_has(entry, FIELD_DECL_FILE)) {
      found.file_unit = entry->unit;
      found.file_is_implicit = entry->classes[FIELD_DECL_FILE] == VALUE_IMPLICIT;
      found.file = entry_number(entry, FIELD_DECL_FILE);
    }
    if (has_best_name && has_line && found.file_unit)
      return found;
    follow(reader, &search, entry, FIELD_ABSTRACT_ORIGIN);
    follow(reader, &search, entry, FIELD_SPECIFICATION);
    if (!search.pending_count)
      return found;
    struct entry_ref ref = search.pending[--search.pending_count];
    if (!entry_read(reader, ref.unit, ref.offset, DETAIL_ALL, &next))
      return found;
  }
}
