#include "formats/memprof_yaml/values.h"

#include "formats/model/function_guid.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* Null unless the item is a text without a zero byte in it. */
static const char *text_of(struct item item) {
  const char *text = (const char *)item.text.data;
  return item.kind == ITEM_TEXT && strlen(text) == item.text.size ? text : NULL;
}

static void fail_as_unexpected(struct items *items, struct item item, const char *what,
                               const char *expected) {
  static const char *const kinds[] = {[ITEM_END] = "nothing",
                                      [ITEM_NULL] = "nothing",
                                      [ITEM_MAPPING] = "a mapping",
                                      [ITEM_LIST] = "a list",
                                      [ITEM_FRAMES] = "a frame"};
  if (item.kind == ITEM_TEXT)
    items_fail(items, "%s must be %s, not '%.60s'", what, expected, (const char *)item.text.data);
  else
    items_fail(items, "%s must be %s, not %s", what, expected, kinds[item.kind]);
}

void mapping_enter(struct items *items, struct item item, struct mapping *mapping) {
  mapping->ended = item.kind != ITEM_MAPPING;
  if (item.kind != ITEM_MAPPING && item.kind != ITEM_NULL)
    fail_as_unexpected(items, item, mapping->what, "a mapping of keys to values");
}

static void fail_as_unknown_key(struct items *items, const struct mapping *mapping,
                                const char *name) {
  if (!strcmp(name, "MemprofProfile")) {
    items_fail(items, "this is how 'show' prints a raw profile, which cannot be read back; "
                      "give the raw file itself, with its binary");
    return;
  }
  struct arena arena = {0};
  const char *known = mapping->keys[0];
  for (unsigned i = 1; i < mapping->key_count; i++)
    known = arena_printf(&arena, "%s, %s", known, mapping->keys[i]);
  items_fail(items, "'%.60s' is not a key of %s; its keys are %s", name, mapping->what, known);
  arena_deinit(&arena);
}

bool mapping_next(struct items *items, struct mapping *mapping, unsigned *key) {
  struct item item = mapping->ended ? (struct item){.kind = ITEM_END} : items_next(items);
  if (item.kind == ITEM_END) {
    uint32_t missing = mapping->required & ~mapping->seen;
    if (missing)
      items_fail(items, "%s that ends here lacks %s", mapping->what,
                 mapping->keys[__builtin_ctz(missing)]);
    return false;
  }
  const char *name = text_of(item);
  if (!name) {
    fail_as_unexpected(items, item, "a key", "a word");
    return false;
  }
  for (*key = 0; *key < mapping->key_count; ++*key) {
    if (strcasecmp(name, mapping->keys[*key]) != 0)
      continue;
    if (mapping->seen >> *key & 1)
      items_fail(items, "%s has %s twice", mapping->what, mapping->keys[*key]);
    mapping->seen |= UINT32_C(1) << *key;
    return true;
  }
  fail_as_unknown_key(items, mapping, name);
  return false;
}

bool list_enter(struct items *items, struct item item, const char *what) {
  if (item.kind != ITEM_LIST && item.kind != ITEM_NULL)
    fail_as_unexpected(items, item, what, "a list");
  return item.kind == ITEM_LIST;
}

bool list_next(struct items *items, struct item *element) {
  *element = items_next(items);
  return element->kind != ITEM_END;
}

/* As in C and in LLVM, "0x" starts a hexadecimal number and "0" an octal one. */
static bool parse_number(const char *text, uint64_t *value) {
  char *end;
  errno = 0;
  *value = strtoull(text, &end, 0);
  return isdigit((unsigned char)*text) && !*end && !errno;
}

uint64_t value_number(struct items *items, struct item item, const char *what, uint64_t max) {
  const char *text = text_of(item);
  uint64_t value;
  if (text && parse_number(text, &value) && value <= max)
    return value;
  char *expected = memory_printf("a whole number from 0 to %" PRIu64, max);
  fail_as_unexpected(items, item, what, expected);
  free(expected);
  return 0;
}

bool value_boolean(struct items *items, struct item item, const char *what) {
  static const char *const words[] = {"false", "true", "no", "yes", "off",
                                      "on",    "n",    "y",  "0",   "1"};
  const char *text = text_of(item);
  for (size_t i = 0; text && i < COUNT_OF(words); i++)
    if (!strcasecmp(text, words[i]))
      return i % 2;
  fail_as_unexpected(items, item, what, "true or false");
  return false;
}

uint64_t value_guid(struct items *items, struct item item, const char *what) {
  const char *text = text_of(item);
  uint64_t guid;
  if (text && strstr(text, "\u00a0")) /* It would make a name of any GUID. */
    items_fail(items, "%s has a no-break space; type a plain one", what);
  if (text && !strncasecmp(text, "0x", 2)) {
    if (parse_number(text, &guid))
      return guid;
  } else if (text && text[strspn(text, "0123456789")]) {
    return function_guid(text);
  }
  fail_as_unexpected(items, item, what, "a function's name, or 0x and up to 16 hex digits");
  return 0;
}

struct bytes value_name(struct items *items, struct item item, const char *what) {
  /* Byte 1 separates the names in an indexed profile. */
  if (item.text.data && !memchr(item.text.data, 1, item.text.size))
    return item.text;
  fail_as_unexpected(items, item, what, "a name");
  return (struct bytes){(const uint8_t *)"", 0};
}
