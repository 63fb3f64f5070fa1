/* Most of a unit's bytes are only passed over, and where an entry ends is known only after several
 * loads that each wait for the last. So a unit is cut into lanes that advance in turns, and whose
 * loads overlap. A lane starts at a guess: stepping from any byte soon falls in with the true
 * entries. The guess is proved when the lane before it arrives at that very byte. */
#include "symbolize/dwarf/entry_search.h"

enum { MAX_LANES = 8, LEAST_LANE_SIZE = 4096, GUESSING_STEPS = 48, PREFETCH_DISTANCE = 512 };

/* What a step needs, which the compiler can keep in registers. */
struct stepper {
  struct dwarf_unit *unit;
  const struct abbrev_outline *outlines;
  size_t short_code_count; /* Codes of up to two bytes. */
  const uint8_t *data;
  size_t safe_end, end; /* Before `safe_end`, any entry's code and number lie inside the unit. */
};

static struct stepper stepper_of(struct dwarf_unit *unit, const struct abbrev_table *abbrevs) {
  enum { REACH = 2 + UINT8_MAX + 4 };
  return (struct stepper){unit,
                          abbrevs->outlines,
                          MIN(abbrevs->count, (size_t)1 << 14),
                          unit_cursor(unit, 0).data,
                          unit->end - MIN(unit->end, (uint64_t)REACH),
                          unit->end};
}

struct step {
  const struct abbrev_outline *outline;
  size_t next; /* Past the end of the unit if the entry cannot be decoded. */
};

static struct step step_slowly(struct dwarf_unit *unit, size_t pos) {
  const struct abbrev_table *abbrevs = unit->abbrevs;
  struct cursor c = unit_cursor(unit, pos);
  uint64_t code = cursor_uleb(&c);
  if (code >= abbrevs->count || !abbrevs->outlines[code].is_defined)
    return (struct step){abbrevs->outlines, unit->end + 1};
  struct entry unused;
  entry_read_fields(&c, unit, &abbrevs->reads[code].by_detail[DETAIL_RANGES], &unused);
  return (struct step){&abbrevs->outlines[code], c.failed ? unit->end + 1 : c.pos};
}

/* No branch here depends on which of the usual shapes an entry has. */
static inline struct step step_over(const struct stepper *stepper, size_t pos) {
  if (UNLIKELY(pos >= stepper->safe_end))
    return step_slowly(stepper->unit, pos);
  const uint8_t *bytes = stepper->data + pos;
  __builtin_prefetch(bytes + PREFETCH_DISTANCE);
  size_t is_long = bytes[0] >> 7;
  size_t code = bytes[0] + ((((size_t)bytes[1] << 7) - 0x80) & -is_long);
  if (UNLIKELY(code >= stepper->short_code_count))
    return step_slowly(stepper->unit, pos);
  const struct abbrev_outline *outline = &stepper->outlines[code];
  uint32_t number = load_le32(bytes + 1 + is_long + outline->number_pos);
  uint32_t ends = ~(number << 1) & outline->shape;
  if (UNLIKELY(!ends))
    return step_slowly(stepper->unit, pos);
  size_t extra = (number & outline->length_bits) + ((unsigned)__builtin_ctz(ends) / 8);
  return (struct step){outline, pos + 1 + is_long + outline->least_size + extra};
}

struct lane {
  size_t start, pos, end;
  offset_list found;
};

static inline void advance(const struct stepper *stepper, unsigned kinds, struct lane *lane) {
  struct step step = step_over(stepper, lane->pos);
  if (UNLIKELY(step.outline->kind & kinds))
    vec_push(&lane->found, lane->pos);
  lane->pos = step.next;
}

/* Probably the start of an entry, from `pos` on and before `limit`. */
static size_t guess_start(const struct stepper *stepper, size_t pos, size_t limit) {
  for (unsigned i = 0; i < GUESSING_STEPS; i++) {
    size_t next = step_over(stepper, pos).next;
    pos = next < limit ? next : pos + 1;
  }
  return MIN(pos, limit);
}

static size_t plan_lanes(const struct stepper *stepper, struct lane *lanes) {
  size_t start = stepper->unit->root_offset;
  size_t count = MAX(MIN((stepper->end - start) / LEAST_LANE_SIZE, (size_t)MAX_LANES), (size_t)1);
  size_t size = (stepper->end - start) / count;
  lanes[0] = (struct lane){.start = start, .pos = start, .end = stepper->end};
  for (size_t i = 1; i < count; i++) {
    size_t guess = guess_start(stepper, start + (i * size), start + (i * size) + (size / 2));
    lanes[i - 1].end = guess;
    lanes[i] = (struct lane){.start = guess, .pos = guess, .end = stepper->end};
  }
  return count;
}

static void run_lanes(struct stepper stepper, unsigned kinds, struct lane *lanes, size_t count) {
  struct lane *running[MAX_LANES];
  for (size_t i = 0; i < count; i++)
    running[i] = &lanes[i];
  while (count) {
    for (size_t i = 0; i < count; i++) {
      if (UNLIKELY(running[i]->pos >= running[i]->end))
        running[i] = running[--count];
      else
        advance(&stepper, kinds, running[i]);
    }
  }
}

bool entry_search_unit(struct dwarf_reader *reader, struct dwarf_unit *unit, unsigned kinds,
                       offset_list *offsets) {
  const struct abbrev_table *abbrevs = unit_abbrevs(reader, unit);
  if (!abbrevs || !reader_spend(reader, unit->end - unit->root_offset))
    return false;
  struct stepper stepper = stepper_of(unit, abbrevs);
  struct lane lanes[MAX_LANES];
  size_t count = plan_lanes(&stepper, lanes);
  run_lanes(stepper, kinds, lanes, count);

  size_t proved = unit->root_offset;
  for (struct lane *lane = lanes; lane < lanes + count; lane++) {
    if (lane->start != proved) {
      lane->pos = proved;
      lane->found.count = 0;
      run_lanes(stepper, kinds, lane, 1);
    }
    vec_append(offsets, &lane->found);
    vec_deinit(&lane->found);
    proved = lane->pos;
  }
  return proved == unit->end || reader_fail(reader, BAD_ENTRY);
}

struct entry_walk entry_walk_below(struct dwarf_reader *reader, const struct entry *top) {
  return (struct entry_walk){reader, top->unit, top->end,
                             .next_depth = top->outline->depth_change > 0};
}

bool entry_walk_next(struct entry_walk *walk, unsigned kinds, struct entry *entry) {
  const struct stepper stepper = stepper_of(walk->unit, walk->unit->abbrevs);
  size_t pos = walk->pos;
  int64_t depth = walk->next_depth;
  int64_t open_depth = depth;
  while (depth > 0 && pos < stepper.end) {
    struct step step = step_over(&stepper, pos);
    if (step.outline->kind & kinds)
      break;
    depth += step.outline->depth_change;
    open_depth = MIN(open_depth, depth);
    pos = step.next;
  }
  if (pos > stepper.end)
    return reader_fail(walk->reader, BAD_ENTRY);
  if (!reader_spend(walk->reader, pos - walk->pos) || depth <= 0 || pos == stepper.end ||
      !entry_read(walk->reader, walk->unit, pos, DETAIL_RANGES, entry))
    return false;
  walk->pos = entry->end;
  walk->depth = depth;
  walk->open_depth = open_depth;
  walk->next_depth = depth + entry->outline->depth_change;
  return true;
}
