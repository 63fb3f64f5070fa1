#include "formats/base/cursor.h"
#include "unittests/test.h"

static struct cursor over(const void *data, size_t size) {
  return cursor_over((struct bytes){data, size});
}

TEST(cursor_yields_zeros_after_an_overrun) {
  struct cursor c = over("\x01\x02\x03", 3);
  ck_assert_uint_eq(cursor_u16(&c), 0x0201);
  ck_assert_uint_eq(cursor_u16(&c), 0);
  ck_assert_uint_eq(cursor_u8(&c), 0);
  ck_assert(c.failed);
  ck_assert_uint_eq(c.pos, 2);
}

TEST(cursor_reads_either_byte_order) {
  struct cursor little = over("\x01\x02\x03\x01\x02\x03\x04", 7);
  struct cursor big = little;
  big.big_endian = true;
  ck_assert_uint_eq(cursor_uint(&little, 3), 0x030201);
  ck_assert_uint_eq(cursor_uint(&big, 3), 0x010203);
  ck_assert_uint_eq(cursor_u32(&little), 0x04030201);
  ck_assert_uint_eq(cursor_u32(&big), 0x01020304);
}

TEST(cursor_reads_padded_and_negative_lebs) {
  struct cursor c = over("\xe5\x8e\x26"
                         "\x7e"
                         "\x81\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00"
                         "\x80",
                         17);
  ck_assert_uint_eq(cursor_uleb(&c), 624485);
  ck_assert_int_eq(cursor_sleb(&c), -2);
  ck_assert_uint_eq(cursor_uleb(&c), 1);
  ck_assert(!c.failed);
  cursor_uleb(&c);
  ck_assert(c.failed);
}

TEST(cursor_refuses_a_string_without_an_end) {
  struct cursor c = over("ab\0cd", 5);
  ck_assert_str_eq(cursor_string(&c), "ab");
  ck_assert_str_eq(cursor_string(&c), "");
  ck_assert(c.failed);
}

TEST(cursor_refuses_a_count_whose_size_would_wrap) {
  struct cursor c = over("12345678", 8);
  ck_assert(cursor_has_room(&c, 2, 4));
  ck_assert(!cursor_has_room(&c, UINT64_C(1) << 62, 4));
}
