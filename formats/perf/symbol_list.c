#include "formats/perf/symbol_list.h"

#include "formats/base/lines.h"

#include <string.h>

static bool is_blank(uint8_t c) {
  return c == ' ' || c == '\t';
}

/* Takes the first word off `line`, and the blanks after it. */
static struct bytes take_word(struct bytes *line) {
  size_t length = 0;
  while (length < line->size && !is_blank(line->data[length]))
    length++;
  struct bytes word = {line->data, length};
  while (length < line->size && is_blank(line->data[length]))
    length++;
  *line = (struct bytes){line->data + length, line->size - length};
  return word;
}

static bool take_hex(struct bytes *line, uint64_t *number) {
  struct bytes word = take_word(line);
  size_t start = word.size > 2 && word.data[0] == '0' && (word.data[1] | 0x20) == 'x' ? 2 : 0;
  uint64_t value = 0;
  for (size_t i = start; i < word.size; i++) {
    unsigned digit = word.data[i] - (unsigned)'0';
    unsigned letter = (word.data[i] | 0x20U) - 'a';
    if ((digit > 9 && letter > 5) || value >> 60)
      return false;
    value = value << 4 | (digit > 9 ? letter + 10 : digit);
  }
  *number = value;
  return word.size > 0;
}

/* The next line that is not blank, trimmed. */
static bool next_entry(struct lines *lines, struct bytes *line) {
  while (lines_next(lines, line)) {
    *line = text_trimmed(*line);
    if (line->size)
      return true;
  }
  return false;
}

size_t symbol_list_add_jit_map(symbol_list *list, struct bytes text) {
  size_t skipped = 0;
  struct lines lines = lines_over(text);
  for (struct listed_symbol symbol; next_entry(&lines, &symbol.name);) {
    if (take_hex(&symbol.name, &symbol.addr) && take_hex(&symbol.name, &symbol.size) &&
        symbol.name.size)
      vec_push(list, symbol);
    else
      skipped++;
  }
  return skipped;
}

/* Names all lie in one text, so among aliases the last line comes last, and wins as in perf. */
static int compare_kallsyms(const void *left, const void *right) {
  const struct listed_symbol *a = left, *b = right;
  return a->addr != b->addr ? COMPARE(a->addr, b->addr) : COMPARE(a->name.data, b->name.data);
}

/* kallsyms gives no sizes. A symbol reaches to the next, unless that is so far off that this must
 * be the last of the kernel or of a module. Data symbols only end the code before them. */
static void size_kallsyms(symbol_list *list) {
  enum { LONGEST_FUNCTION = 1 << 20, LAST_FUNCTION = 4096 };
  uint64_t end = 0;
  for (size_t i = list->count; i--;) {
    struct listed_symbol *symbol = &list->items[i];
    if (i + 1 < list->count && symbol[1].addr != symbol->addr)
      end = symbol[1].addr;
    bool ends = end > symbol->addr && end - symbol->addr <= LONGEST_FUNCTION;
    if (symbol->size)
      symbol->size = ends ? end - symbol->addr : LAST_FUNCTION;
  }
}

size_t symbol_list_from_kallsyms(symbol_list *list, struct bytes text) {
  size_t skipped = 0;
  bool sorted = true;
  struct lines lines = lines_over(text);
  for (struct bytes line; next_entry(&lines, &line);) {
    struct listed_symbol symbol;
    bool has_addr = take_hex(&line, &symbol.addr);
    struct bytes type = take_word(&line);
    symbol.name = take_word(&line);
    if (!has_addr || type.size != 1 || !symbol.name.size) {
      skipped++;
      continue;
    }
    /* kptr_restrict hides the addresses behind zeros. */
    if (!symbol.addr)
      continue;
    symbol.size = (*type.data | 0x20) == 't' || (*type.data | 0x20) == 'w';
    sorted &= !list->count || list->items[list->count - 1].addr <= symbol.addr;
    vec_push(list, symbol);
  }
  if (!sorted)
    vec_sort(list, compare_kallsyms);
  size_kallsyms(list);
  return skipped;
}

const struct listed_symbol *symbol_list_find_name(const symbol_list *list, const char *name) {
  size_t length = strlen(name);
  for (size_t i = 0; i < list->count; i++) {
    if (list->items[i].name.size == length && !memcmp(list->items[i].name.data, name, length))
      return &list->items[i];
  }
  return NULL;
}

static int compare_queries(const void *left, const void *right) {
  const struct symbol_query *a = left, *b = right;
  return COMPARE(a->addr, b->addr);
}

static size_t first_query_from(const struct symbol_query *queries, size_t count, uint64_t addr) {
  size_t low = 0;
  while (low < count) {
    size_t middle = low + ((count - low) / 2);
    if (queries[middle].addr < addr)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

/* Follows `open` to the first query from `index` on that has no answer, shortening the way. */
static size_t first_open(size_t *open, size_t index) {
  while (open[index] != index)
    index = open[index] = open[open[index]];
  return index;
}

/* Symbols claim the queries from last to first, and each query is visited once, so the time does
 * not depend on how the symbols overlap. */
void symbol_list_resolve(const symbol_list *list, struct symbol_query *queries, size_t count) {
  sort_items(queries, count, sizeof *queries, compare_queries);
  size_t *open = memory_array(count + 1, sizeof *open);
  for (size_t i = 0; i < count; i++) {
    queries[i].symbol = NULL;
    open[i] = i;
  }
  open[count] = count;
  for (size_t i = list->count; i--;) {
    const struct listed_symbol *symbol = &list->items[i];
    for (size_t at = first_open(open, first_query_from(queries, count, symbol->addr));
         at < count && queries[at].addr - symbol->addr < symbol->size; at = first_open(open, at)) {
      queries[at].symbol = symbol;
      open[at] = at + 1;
    }
  }
  free(open);
}
