#include "formats/base/lines.h"
#include "unittests/test.h"

TEST(lines_lose_their_bom_and_either_ending) {
  const char text[] = "\xef\xbb\xbfone\r\n\r\n two \nlast";
  const char *expected[] = {"one", "", " two ", "last"};
  struct lines lines = lines_over((struct bytes){(const uint8_t *)text, sizeof text - 1});
  for (struct bytes line; lines_next(&lines, &line);) {
    ck_assert_uint_eq(line.size, strlen(expected[lines.number - 1]));
    ck_assert_mem_eq(line.data, expected[lines.number - 1], line.size);
  }
  ck_assert_uint_eq(lines.number, COUNT_OF(expected));
}
