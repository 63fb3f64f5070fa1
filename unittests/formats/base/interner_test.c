#include "formats/base/interner.h"
#include "unittests/test.h"

TEST(interner_numbers_keys_in_order_of_first_appearance) {
  struct interner interner = {0};
  ck_assert_uint_eq(interner_find(&interner, "", 0), NO_INDEX);
  for (int round = 0; round < 2; round++)
    for (uint64_t key = 0; key < 10000; key++)
      if (interner_add(&interner, &key, sizeof key) != key)
        ck_abort_msg("key %d has another number", (int)key);
  ck_assert_uint_eq(interner_add(&interner, "", 0), 10000);
  ck_assert_uint_eq(interner_find(&interner, "absent", 6), NO_INDEX);
  interner_deinit(&interner);
}

TEST(interner_gives_equal_strings_one_pointer) {
  struct interner interner = {0};
  char text[] = "name";
  const char *first = interner_string(&interner, text);
  text[0] = 'g';
  ck_assert_ptr_ne(interner_string(&interner, text), first);
  ck_assert_ptr_eq(interner_string(&interner, "name"), first);
  interner_deinit(&interner);
}
