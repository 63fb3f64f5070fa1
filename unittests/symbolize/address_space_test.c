#include "symbolize/address_space.h"

#include "unittests/test.h"

enum { SPACE_SIZE = 64 };

TEST(address_space_agrees_with_a_table_of_bytes) {
  uint64_t seed = 1;
  struct address_space space = {0};
  struct mapping owners[SPACE_SIZE] = {0};
  for (uint32_t module = 1; module < 300; module++) {
    uint64_t start = test_random(&seed) % SPACE_SIZE;
    uint64_t end = start + (test_random(&seed) % 12);
    struct mapping mapping = {start, MIN(end, SPACE_SIZE), test_random(&seed), module, false};
    address_space_map(&space, mapping);
    for (uint64_t addr = start; addr < mapping.end; addr++)
      owners[addr] = mapping;

    for (uint64_t addr = 0; addr < SPACE_SIZE; addr++) {
      const struct mapping *found = address_space_find(&space, addr);
      if ((found ? found->module : 0) != owners[addr].module ||
          (found && mapping_translate(found, addr) != mapping_translate(&owners[addr], addr)))
        ck_abort_msg("address %d after mapping %u", (int)addr, module);
    }
  }
  address_space_deinit(&space);
}

TEST(address_space_copy_is_independent) {
  struct address_space space = {0};
  struct address_space copy;
  address_space_map(&space, (struct mapping){.start = 10, .end = 20, .module = 1});
  address_space_init_copy(&copy, &space);
  address_space_map(&copy, (struct mapping){.start = 12, .end = 14, .module = 2});
  ck_assert_uint_eq(address_space_find(&space, 13)->module, 1);
  ck_assert_uint_eq(address_space_find(&copy, 13)->module, 2);
  address_space_deinit(&space);
  address_space_deinit(&copy);
}

TEST(only_return_addresses_move_into_their_call) {
  ck_assert_uint_eq(addr_for_lookup(16, ADDR_RETURN), 15);
  ck_assert_uint_eq(addr_for_lookup(16, ADDR_EXACT), 16);
  ck_assert_uint_eq(addr_for_lookup(0, ADDR_RETURN), 0);
}
