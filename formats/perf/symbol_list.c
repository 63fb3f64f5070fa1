#include "formats/perf/symbol_list.h"

#include "formats/base/lines.h"

#include <string.h>

static bool is_blank(uint8_t c) {
  return c == ' ' || c == '\t';
}

/* Takes `length` bytes off `line`, and the blanks after them. False unless a word ends there. */
static bool take_word(struct bytes *line, size_t length) {
  size_t end = length;
  while (end < line->size && is_blank(line->data[end]))
    end++;
  *line = (struct bytes){line->data + end, line->size - end};
  return length && end > length;
}

/* One more than the value of each digit. */
static const uint8_t hex_digits[256] = {
    ['0'] = 1,  2,  3,  4,  5,  6,  7, 8, 9, 10, //
    ['A'] = 11, 12, 13, 14, 15, 16,              //
    ['a'] = 11, 12, 13, 14, 15, 16,
};

static bool take_hex(struct bytes *line, uint64_t *number) {
  enum { MOST_DIGITS = 16 };
  if (line->size > 2 && line->data[0] == '0' && (line->data[1] | 0x20) == 'x')
    *line = (struct bytes){line->data + 2, line->size - 2};
  uint64_t value = 0;
  size_t length = 0;
  for (size_t most = MIN(line->size, (size_t)MOST_DIGITS);
       length < most && hex_digits[line->data[length]]; length++)
    value = value << 4 | (hex_digits[line->data[length]] - 1U);
  *number = value;
  return take_word(line, length);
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
    if (take_hex(&symbol.name, &symbol.addr) && take_hex(&symbol.name, &symbol.size))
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

static struct bytes without_module(struct bytes name) {
  const uint8_t *module =
      name.data[name.size - 1] == ']' ? memrchr(name.data, '[', name.size) : NULL;
  struct bytes bare =
      text_trimmed((struct bytes){name.data, module ? (size_t)(module - name.data) : 0});
  return bare.size ? bare : name;
}

size_t symbol_list_from_kallsyms(symbol_list *list, struct bytes text) {
  size_t skipped = 0;
  bool sorted = true;
  enum { USUAL_LINE_LENGTH = 32 };
  vec_reserve(list, text.size / USUAL_LINE_LENGTH);
  struct lines lines = lines_over(text);
  for (struct bytes line; next_entry(&lines, &line);) {
    struct listed_symbol symbol;
    bool has_addr = take_hex(&line, &symbol.addr);
    unsigned type = has_addr ? *line.data | 0x20U : 0;
    if (!has_addr || !take_word(&line, 1)) {
      skipped++;
      continue;
    }
    /* kptr_restrict hides the addresses behind zeros. */
    if (!symbol.addr)
      continue;
    symbol.name = without_module(line);
    symbol.size = type == 't' || type == 'w';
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

/* Lists are mostly sorted, so the answer for the symbol before is a good `guess`. */
static size_t first_query_from(const struct symbol_query *queries, size_t count, uint64_t addr,
                               size_t guess) {
  if ((!guess || queries[guess - 1].addr < addr) && (guess == count || queries[guess].addr >= addr))
    return guess;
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
  for (size_t i = list->count, first = count; i--;) {
    const struct listed_symbol *symbol = &list->items[i];
    first = first_query_from(queries, count, symbol->addr, first);
    for (size_t at = first_open(open, first);
         at < count && queries[at].addr - symbol->addr < symbol->size; at = first_open(open, at)) {
      queries[at].symbol = symbol;
      open[at] = at + 1;
    }
  }
  free(open);
}
