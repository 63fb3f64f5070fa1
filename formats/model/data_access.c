#include "formats/model/data_access.h"

#include "formats/base/interner.h"

#include <string.h>

/* Numbers here are the interners'. A listing replaces them with ranks. */
struct data_access {
  struct interner names;
  struct interner item_keys;
  VEC(struct data_item) items;
  struct interner places; /* Of struct data_place. */
};

struct data_access *data_access_create(void) {
  return memory_zeroed(1, sizeof(struct data_access));
}

void data_access_destroy(struct data_access *data) {
  if (!data)
    return;
  interner_deinit(&data->names);
  interner_deinit(&data->item_keys);
  vec_deinit(&data->items);
  interner_deinit(&data->places);
  free(data);
}

static uint32_t add_item(struct data_access *data, bool is_literal, uint64_t id) {
  const uint64_t key[] = {is_literal, id};
  uint32_t item = interner_add(&data->item_keys, key, sizeof key);
  if (item == data->items.count)
    vec_push(&data->items, (struct data_item){.is_literal = is_literal, .id = id});
  return item;
}

/* LLVM cuts a name at its first dot, or at the first after ".__uniq.", but never to nothing. It
 * refuses a file in which two names come out equal. */
static size_t symbol_stem_size(struct bytes name) {
  static const char unique[] = ".__uniq.";
  const uint8_t *found = memmem(name.data, name.size, unique, strlen(unique));
  size_t start = found ? (size_t)(found - name.data) + strlen(unique) : 0;
  const uint8_t *dot = memchr(name.data + start, '.', name.size - start);
  return dot && dot != name.data ? (size_t)(dot - name.data) : name.size;
}

uint32_t data_access_symbol(struct data_access *data, struct bytes name) {
  return add_item(data, false, interner_add(&data->names, name.data, symbol_stem_size(name)));
}

uint32_t data_access_literal(struct data_access *data, uint64_t hash) {
  return add_item(data, true, hash);
}

uint32_t data_access_file(struct data_access *data, struct bytes name) {
  return interner_add(&data->names, name.data, name.size);
}

void data_access_count(struct data_access *data, uint32_t item, uint64_t accesses) {
  struct data_item *counted = &data->items.items[item];
  counted->is_sampled = true;
  counted->accesses += MIN(accesses, UINT64_MAX - counted->accesses);
}

void data_access_place(struct data_access *data, uint32_t item, uint32_t file, uint32_t line) {
  struct data_place place = {item, file, line};
  interner_add(&data->places, &place, sizeof place);
}

void data_access_mark_cold(struct data_access *data, uint32_t item) {
  data->items.items[item].is_cold = true;
}

static const struct data_place *place_at(const struct data_access *data, size_t index) {
  return (const void *)data->places.keys.items[index].data;
}

void data_access_absorb(struct data_access **into, struct data_access *from, uint32_t weight) {
  if (!from || !from->items.count) {
    data_access_destroy(from);
    return;
  }
  if (!*into)
    *into = data_access_create();
  struct data_access *data = *into;

  uint32_t *names = memory_array(from->names.keys.count, sizeof *names);
  for (size_t i = 0; i < from->names.keys.count; i++)
    names[i] = data_access_file(data, from->names.keys.items[i]);
  uint32_t *items = memory_array(from->items.count, sizeof *items);
  for (size_t i = 0; i < from->items.count; i++) {
    const struct data_item *item = &from->items.items[i];
    items[i] = add_item(data, item->is_literal, item->is_literal ? item->id : names[item->id]);
    if (item->is_sampled)
      data_access_count(data, items[i],
                        (uint64_t)MIN((uint128)item->accesses * weight, UINT64_MAX));
    if (item->is_cold)
      data_access_mark_cold(data, items[i]);
  }
  for (size_t i = 0; i < from->places.keys.count; i++) {
    const struct data_place *place = place_at(from, i);
    data_access_place(data, items[place->item], names[place->file], place->line);
  }
  free(items);
  free(names);
  data_access_destroy(from);
}

static int compare_names(const void *left, const void *right) {
  const struct bytes *a = left, *b = right;
  int order = memcmp(a->data, b->data, MIN(a->size, b->size));
  return order ? order : COMPARE(a->size, b->size);
}

static int compare_items(const void *left, const void *right) {
  const struct data_item *a = left, *b = right;
  int order = COMPARE(a->is_literal, b->is_literal);
  return order ? order : COMPARE(a->id, b->id);
}

static int compare_places(const void *left, const void *right) {
  const struct data_place *a = left, *b = right;
  if (a->item != b->item)
    return COMPARE(a->item, b->item);
  return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

/* Fills in the listing's names, and returns the index there of each of the data's. */
static uint32_t *list_names(struct data_listing *listing, const struct data_access *data) {
  for (size_t i = 0; i < data->names.keys.count; i++)
    vec_push(&listing->names, data->names.keys.items[i]);
  vec_sort(&listing->names, compare_names);
  uint32_t *ranks = memory_array(listing->names.count, sizeof *ranks);
  for (uint32_t i = 0; i < listing->names.count; i++) {
    struct bytes name = listing->names.items[i];
    ranks[interner_find(&data->names, name.data, name.size)] = i;
  }
  return ranks;
}

static struct data_item renamed(struct data_item item, const uint32_t *name_ranks) {
  if (!item.is_literal)
    item.id = name_ranks[item.id];
  return item;
}

static void list_items(struct data_listing *listing, const struct data_access *data,
                       const uint32_t *name_ranks) {
  struct data_item *items = memory_array(data->items.count, sizeof *items);
  for (size_t i = 0; i < data->items.count; i++)
    items[i] = renamed(data->items.items[i], name_ranks);
  sort_items(items, data->items.count, sizeof *items, compare_items);
  for (size_t i = 0; i < data->items.count; i++) {
    if (items[i].is_sampled)
      vec_push(&listing->sampled, items[i]);
    if (items[i].is_cold && items[i].is_literal)
      vec_push(&listing->cold_literals, items[i].id);
    else if (items[i].is_cold)
      vec_push(&listing->cold_symbols, listing->names.items[items[i].id]);
  }
  free(items);
}

static void list_places(struct data_listing *listing, const struct data_access *data,
                        const uint32_t *name_ranks) {
  struct data_item *items = listing->sampled.items;
  for (size_t i = 0; items && i < data->places.keys.count; i++) {
    const struct data_place *place = place_at(data, i);
    struct data_item key = renamed(data->items.items[place->item], name_ranks);
    struct data_item *item =
        bsearch(&key, items, listing->sampled.count, sizeof key, compare_items);
    item->place_count++;
    vec_push(&listing->places,
             (struct data_place){(uint32_t)(item - items), name_ranks[place->file], place->line});
  }
  vec_sort(&listing->places, compare_places);
  for (size_t i = listing->places.count; items && i-- > 0;)
    items[listing->places.items[i].item].places = &listing->places.items[i];
}

void data_listing_init(struct data_listing *listing, const struct data_access *data) {
  *listing = (struct data_listing){0};
  uint32_t *name_ranks = list_names(listing, data);
  list_items(listing, data, name_ranks);
  list_places(listing, data, name_ranks);
  free(name_ranks);
}

void data_listing_deinit(struct data_listing *listing) {
  vec_deinit(&listing->names);
  vec_deinit(&listing->sampled);
  vec_deinit(&listing->places);
  vec_deinit(&listing->cold_symbols);
  vec_deinit(&listing->cold_literals);
}
