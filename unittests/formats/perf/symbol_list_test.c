#include "formats/perf/symbol_list.h"

#include "unittests/test.h"

static struct bytes text_of(const char *text) {
  return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static bool is_named(const symbol_list *list, uint64_t addr, const char *name) {
  struct symbol_query query = {.addr = addr};
  symbol_list_resolve(list, &query, 1);
  if (!query.symbol || !name)
    return !query.symbol && !name;
  return query.symbol->name.size == strlen(name) &&
         !memcmp(query.symbol->name.data, name, strlen(name));
}

TEST(jit_map_skips_malformed_lines) {
  symbol_list list = {0};
  const char *text = "10 8\n0x 8 a\n1g 8 a\n-1 8 a\n10000000000000000 8 a\n\n"
                     " 0XaB\t2  two words \r\nfffffffffffffff0 100 last";
  ck_assert_uint_eq(symbol_list_add_jit_map(&list, text_of(text)), 5);
  ck_assert(is_named(&list, 0xac, "two words"));
  ck_assert(is_named(&list, 0xad, NULL));
  ck_assert(is_named(&list, UINT64_MAX, "last"));
  ck_assert(is_named(&list, 0, NULL));
  vec_deinit(&list);
}

TEST(kallsyms_symbols_reach_to_the_next_address) {
  symbol_list list = {0};
  const char *text = "9000000 t in_module\t[m]\n100 T alias\n100 t first\n200 W weak\n300 d data\n"
                     "400 T last\n0 A hidden\nnot a line\n";
  ck_assert_uint_eq(symbol_list_from_kallsyms(&list, text_of(text)), 1);
  ck_assert(is_named(&list, 0xff, NULL));
  ck_assert(is_named(&list, 0x1ff, "first"));
  ck_assert(is_named(&list, 0x200, "weak"));
  ck_assert(is_named(&list, 0x300, NULL));
  ck_assert(is_named(&list, 0x410, "last"));
  ck_assert(is_named(&list, 0x800000, NULL));
  ck_assert(is_named(&list, 0x9000001, "in_module"));
  ck_assert_uint_eq(symbol_list_find_name(&list, "alias")->addr, 0x100);
  ck_assert_ptr_null(symbol_list_find_name(&list, "alia"));
  vec_deinit(&list);
}

TEST(the_last_symbol_that_covers_an_address_wins) {
  uint64_t seed = 1;
  symbol_list list = {0};
  struct symbol_query queries[300];
  for (size_t i = 0; i < 100; i++) {
    uint64_t addr = test_random(&seed) % 1000;
    vec_push(&list, (struct listed_symbol){.addr = addr, .size = test_random(&seed) % 40});
  }
  for (size_t i = 0; i < COUNT_OF(queries); i++)
    queries[i] = (struct symbol_query){.addr = test_random(&seed) % 1100};
  symbol_list_resolve(&list, queries, COUNT_OF(queries));
  for (size_t i = 0; i < COUNT_OF(queries); i++) {
    const struct listed_symbol *expected = NULL;
    for (size_t k = 0; k < list.count; k++) {
      if (queries[i].addr - list.items[k].addr < list.items[k].size)
        expected = &list.items[k];
    }
    ck_assert_ptr_eq(queries[i].symbol, expected);
  }
  vec_deinit(&list);
}
