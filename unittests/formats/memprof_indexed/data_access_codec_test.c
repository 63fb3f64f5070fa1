#include "formats/memprof_indexed/data_access_codec.h"

#include "unittests/test.h"

static struct bytes name(const char *text) {
  return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static struct data_access *sample(const char *symbol, const char *file, uint64_t accesses) {
  struct data_access *data = data_access_create();
  uint32_t item = data_access_symbol(data, name(symbol));
  data_access_count(data, item, accesses);
  data_access_place(data, item, data_access_file(data, name(file)), 7);
  data_access_mark_cold(data, data_access_symbol(data, name(file)));
  data_access_mark_cold(data, data_access_literal(data, accesses));
  return data;
}

/* Opens `out`, and destroys `data`. */
static struct bytes written(struct data_access *data, struct output *out) {
  output_open_memory(out);
  data_access_write(data, out);
  data_access_destroy(data);
  return output_contents(out);
}

static struct error *read_and_drop(struct bytes part) {
  struct data_access *data = NULL;
  struct cursor c = cursor_over(part);
  struct error *err = data_access_read(&c, &data);
  data_access_destroy(data);
  return err;
}

TEST(the_bytes_depend_on_neither_order_nor_a_round_trip) {
  struct data_access *forward = sample("b", "y", 1), *backward = sample("a", "x", 2);
  data_access_absorb(&forward, sample("a", "x", 2), 1);
  struct output stage, first, second;
  struct cursor c = cursor_over(written(sample("b", "y", 1), &stage));
  assert_ok(data_access_read(&c, &backward));
  ck_assert_uint_eq(c.pos, c.size);
  struct bytes a = written(forward, &first), b = written(backward, &second);
  ck_assert_uint_eq(a.size, b.size);
  ck_assert_mem_eq(a.data, b.data, a.size);
  output_discard(&stage);
  output_discard(&first);
  output_discard(&second);
}

TEST(symbols_that_clang_takes_for_one_are_summed_up_to_the_largest_count) {
  struct data_access *data = sample("t.__uniq.1.llvm.2", "x", 5);
  data_access_absorb(&data, sample("t.__uniq.1", "x", UINT64_MAX / 2), 3);
  data_access_absorb(&data, sample("t.__uniq.2", "x", 6), 3);
  struct data_listing listing;
  data_listing_init(&listing, data);
  ck_assert_uint_eq(listing.sampled.count, 2);
  ck_assert_uint_eq(listing.sampled.items[0].accesses, UINT64_MAX);
  ck_assert_uint_eq(listing.sampled.items[0].place_count, 1);
  ck_assert_uint_eq(listing.sampled.items[1].accesses, 18);
  data_listing_deinit(&listing);
  data_access_destroy(data);
}

TEST(a_part_cut_anywhere_is_refused) {
  struct output out;
  struct bytes part = written(sample("a", "x", 2), &out);
  while (part.size--)
    assert_error(read_and_drop(part), "data access part");
  output_discard(&out);
}

TEST(names_that_claim_a_huge_size_are_refused_unread) {
  struct output out;
  output_open_memory(&out);
  output_u64(&out, 1);
  output_u64(&out, 0);
  output_u64(&out, 8);
  output_uleb(&out, DATA_ACCESS_MAX_NAMES_SIZE + 1);
  output_uleb(&out, 2);
  output_u16(&out, 0);
  assert_error(read_and_drop(output_contents(&out)), "limit of 256 MiB");
  output_discard(&out);
}
