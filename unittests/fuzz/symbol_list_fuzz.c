/* JIT maps and kallsyms. Each answer must cover its address. */
#include "formats/perf/symbol_list.h"
#include "unittests/fuzz/target.h"

static void check_answers(symbol_list *list) {
  struct symbol_query *queries = memory_array(list->count * 2, sizeof *queries);
  for (size_t i = 0; i < list->count; i++) {
    const struct listed_symbol *symbol = &list->items[i];
    queries[2 * i] = (struct symbol_query){.addr = symbol->addr, .tag = symbol->size > 0};
    queries[(2 * i) + 1] = (struct symbol_query){.addr = symbol->addr + symbol->size};
  }
  symbol_list_resolve(list, queries, list->count * 2);
  for (size_t i = 0; i < list->count * 2; i++) {
    const struct listed_symbol *found = queries[i].symbol;
    bool must_be_found = queries[i].tag;
    if (found ? queries[i].addr - found->addr >= found->size || !found->name.size : must_be_found)
      abort();
  }
  free(queries);
  vec_deinit(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  symbol_list list = {0};
  symbol_list_add_jit_map(&list, (struct bytes){data, size});
  check_answers(&list);
  symbol_list_from_kallsyms(&list, (struct bytes){data, size});
  check_answers(&list);
  return 0;
}
