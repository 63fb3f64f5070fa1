/* Versions 0 and 1 list a stack's frame ids in the record, and version 2 in a table of stacks. Both
 * have a table from frame id to frame.
 *
 * Later versions have an array of frames, and a radix array of 32-bit cells. A stack there is its
 * length and then its frames' indexes, where a cell of -k says that it goes on k cells further. */
#include "formats/memprof_indexed/stack_store.h"

#include "formats/memprof_indexed/table_walk.h"

#include <inttypes.h>

enum { FRAME_SIZE = 17, ID_SIZE = sizeof(uint64_t), CELL_SIZE = sizeof(uint32_t) };

static void read_frame(struct stack_store *store, struct cursor *c, struct record_intake *intake) {
  uint64_t guid = cursor_u64(c);
  uint32_t line_offset = cursor_u32(c);
  uint32_t column = cursor_u32(c);
  uint32_t frame = record_intake_frame(intake, guid, line_offset, column, cursor_u8(c));
  vec_push(&store->frames, frame);
}

static bool read_frame_table(struct stack_store *store, struct table_walk walk,
                             struct record_intake *intake) {
  uint64_t id;
  struct cursor data;
  while (table_walk_next(&walk, &id, &data)) {
    if (data.size != FRAME_SIZE ||
        interner_add(&store->frame_ids, &id, sizeof id) != store->frames.count)
      return false;
    read_frame(store, &data, intake);
  }
  return !walk.payload.failed;
}

static bool read_stack_table(struct stack_store *store, struct table_walk walk) {
  uint64_t id;
  struct cursor data;
  while (table_walk_next(&walk, &id, &data)) {
    if (data.size % ID_SIZE ||
        interner_add(&store->stack_ids, &id, sizeof id) != store->stacks.count)
      return false;
    vec_push(&store->stacks, (struct bytes){data.data, data.size});
  }
  store->key_count = store->stacks.count;
  return !walk.payload.failed;
}

static bool read_arrays(struct stack_store *store, struct bytes file,
                        const struct section_layout *layout, struct record_intake *intake) {
  struct cursor c = cursor_over(file);
  cursor_seek(&c, layout->frame_payload);
  struct cursor frames = cursor_split(&c, layout->stack_payload - layout->frame_payload);
  struct cursor radix = cursor_split(&c, layout->record_payload - layout->stack_payload);
  if (c.failed)
    return false;
  while (cursor_left(&frames) >= FRAME_SIZE)
    read_frame(store, &frames, intake);
  store->radix = (struct bytes){radix.data, radix.size};
  store->key_count = MIN(radix.size / CELL_SIZE, NO_INDEX);
  return true;
}

struct error *stack_store_init(struct stack_store *store, struct bytes file,
                               const struct section_layout *layout, struct record_intake *intake) {
  *store = (struct stack_store){.version = layout->version,
                                .frames_allowed = STACK_STORE_FREE_FRAMES +
                                                  (STACK_STORE_FRAMES_PER_BYTE * file.size)};
  if (layout->version >= 3)
    return read_arrays(store, file, layout, intake)
               ? NULL
               : error_create("the frame and radix arrays lie outside the file");
  struct table_walk walk = table_walk_start(file, layout->frame_payload, layout->frame_table, true);
  if (!read_frame_table(store, walk, intake))
    return error_create("the frame table at offset %#" PRIx64 " is damaged", layout->frame_payload);
  if (layout->version < 2)
    return NULL;
  walk = table_walk_start(file, layout->stack_payload, layout->stack_table, false);
  if (!read_stack_table(store, walk))
    return error_create("the stack table at offset %#" PRIx64 " is damaged", layout->stack_payload);
  return NULL;
}

void stack_store_deinit(struct stack_store *store) {
  interner_deinit(&store->frame_ids);
  interner_deinit(&store->stack_ids);
  vec_deinit(&store->frames);
  vec_deinit(&store->stacks);
  vec_deinit(&store->decoded);
}

struct stack_ref stack_store_read_ref(const struct stack_store *store, struct cursor *record) {
  struct stack_ref ref = {.key = NO_INDEX};
  if (store->version < 2) {
    uint64_t count = cursor_u64(record);
    if (cursor_has_room(record, count, ID_SIZE))
      ref.frame_ids = (struct bytes){cursor_take(record, count * ID_SIZE), count * ID_SIZE};
    return ref;
  }
  if (store->version == 2) {
    uint64_t id = cursor_u64(record);
    ref.key = interner_find(&store->stack_ids, &id, sizeof id);
    if (ref.key != NO_INDEX)
      ref.frame_ids = store->stacks.items[ref.key];
  } else {
    ref.key = cursor_u32(record);
  }
  record->failed |= ref.key >= store->key_count;
  return ref;
}

void stack_store_prefetch(const struct stack_store *store, const struct cursor *record,
                          size_t distance) {
  if (store->radix.size && cursor_left(record) >= distance + CELL_SIZE) {
    size_t cell = load_le32(record->data + record->pos + distance);
    if (cell < store->key_count)
      __builtin_prefetch(store->radix.data + (cell * CELL_SIZE));
  }
}

/* These two decode at most `length` frames, and give how many, or SIZE_MAX for a damaged stack. */

static size_t decode_ids(const struct stack_store *store, const uint8_t *ids, size_t length,
                         enum stack_part part, uint32_t *frames) {
  for (size_t i = 0; i < length; i++) {
    uint64_t id = load_le64(ids + (i * ID_SIZE));
    uint32_t index = interner_find(&store->frame_ids, &id, sizeof id);
    if (index == NO_INDEX)
      return SIZE_MAX;
    frames[i] = store->frames.items[index];
    if (part == LEAF_CHAIN && !frame_number_is_inline(frames[i]))
      return i + 1;
  }
  return length;
}

static size_t decode_radix(const struct stack_store *store, size_t position, size_t length,
                           enum stack_part part, uint32_t *frames) {
  const uint8_t *cells = store->radix.data;
  const uint32_t *numbers = store->frames.items;
  size_t cell_count = store->key_count, frame_count = MIN(store->frames.count, INT32_MAX);
  for (size_t i = 0; i < length; i++) {
    if (UNLIKELY(++position >= cell_count))
      return SIZE_MAX;
    uint32_t cell = load_le32(cells + (position * CELL_SIZE));
    if (UNLIKELY(cell >= frame_count)) {
      position += (UINT64_C(1) << 32) - cell;
      if (cell <= INT32_MAX || position >= cell_count)
        return SIZE_MAX;
      cell = load_le32(cells + (position * CELL_SIZE));
      if (cell >= frame_count)
        return SIZE_MAX;
    }
    frames[i] = numbers[cell];
    if (part == LEAF_CHAIN && !frame_number_is_inline(frames[i]))
      return i + 1;
  }
  return length;
}

struct error *stack_store_decode(struct stack_store *store, struct stack_ref ref,
                                 enum stack_part part, struct frame_list *frames) {
  bool is_radix = store->version >= 3;
  size_t length = is_radix ? load_le32(store->radix.data + ((size_t)ref.key * CELL_SIZE))
                           : ref.frame_ids.size / ID_SIZE;
  size_t count = SIZE_MAX;
  /* Jumps only go forward, so no stack is longer than what follows it. */
  if (!is_radix || length < store->key_count - ref.key) {
    vec_reserve(&store->decoded, length);
    count = is_radix ? decode_radix(store, ref.key, length, part, store->decoded.items)
                     : decode_ids(store, ref.frame_ids.data, length, part, store->decoded.items);
  }
  if (count == SIZE_MAX)
    return error_create("a stack refers to a frame that is not there");
  if (count > store->frames_allowed)
    return error_create("its stacks expand beyond the limit of %d frames for each byte of the file",
                        STACK_STORE_FRAMES_PER_BYTE);
  store->frames_allowed -= count;
  *frames = (struct frame_list){store->decoded.items, count};
  return NULL;
}
