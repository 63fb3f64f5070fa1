/* A line, in which any space may be several and only the inode is decimal:
 *   START-END PERMISSIONS OFFSET MAJOR:MINOR INODE [NAME] */
#include "symbolize/maps.h"

#include "formats/base/keyed.h"
#include "formats/base/lines.h"
#include "formats/base/stream.h"

#include <string.h>

struct scanner {
  const uint8_t *next, *end;
  const char *expected; /* What was missing at `next`; null while all is well. */
};

static void require(struct scanner *s, bool holds, const char *what) {
  if (!holds && !s->expected)
    s->expected = what;
}

static bool accept(struct scanner *s, char wanted) {
  if (s->expected || s->next == s->end || *s->next != (uint8_t)wanted)
    return false;
  s->next++;
  return true;
}

static void scan_spaces(struct scanner *s) {
  require(s, accept(s, ' '), "a space");
  while (accept(s, ' ')) {
  }
}

static unsigned digit_value(uint8_t byte) {
  unsigned letter = (byte | 0x20U) - 'a';
  if (byte >= '0' && byte <= '9')
    return byte - (unsigned)'0';
  return letter < 6 ? letter + 10 : UINT8_MAX;
}

static uint64_t scan_number(struct scanner *s, unsigned base, const char *what) {
  const uint8_t *start = s->next;
  uint64_t number = 0;
  for (; !s->expected && s->next < s->end && digit_value(*s->next) < base; s->next++)
    require(s,
            !__builtin_mul_overflow(number, base, &number) &&
                !__builtin_add_overflow(number, digit_value(*s->next), &number),
            "a number of at most 64 bits");
  require(s, s->next > start, what);
  return number;
}

/* Gives whether the mapping is executable. */
static bool scan_permissions(struct scanner *s) {
  static const char what[] = "permissions such as r-xp";
  require(s, accept(s, 'r') || accept(s, '-'), what);
  require(s, accept(s, 'w') || accept(s, '-'), what);
  bool executable = accept(s, 'x');
  require(s, executable || accept(s, '-'), what);
  require(s, accept(s, 'p') || accept(s, 's'), what);
  return executable;
}

static struct mapping scan_fields(struct scanner *s) {
  struct mapping mapping = {.start = scan_number(s, 16, "a start address")};
  require(s, accept(s, '-'), "'-' after the start address");
  mapping.end = scan_number(s, 16, "an end address");
  require(s, mapping.end > mapping.start, "an end address above the start");
  scan_spaces(s);
  mapping.executable = scan_permissions(s);
  scan_spaces(s);
  mapping.offset = scan_number(s, 16, "a file offset");
  scan_spaces(s);
  scan_number(s, 16, "a device such as 08:01");
  require(s, accept(s, ':'), "':' in the device");
  scan_number(s, 16, "a device such as 08:01");
  scan_spaces(s);
  scan_number(s, 10, "an inode");
  if (s->next < s->end)
    scan_spaces(s);
  require(s, s->next == s->end || !memchr(s->next, 0, (size_t)(s->end - s->next)),
          "a name without zero bytes");
  return mapping;
}

/* The kernel writes a newline in a name as \012, and escapes nothing else. */
static void unescape_newlines(char *name) {
  char *to = strchr(name, '\\');
  for (const char *from = to; from; to++) {
    bool is_newline = strncmp(from, "\\012", 4) == 0;
    *to = (char)(is_newline ? '\n' : *from);
    from = *to ? from + (is_newline ? 4 : 1) : NULL;
  }
}

static struct maps_entry entry_of(struct arena *arena, struct mapping mapping, struct bytes text) {
  static const char suffix[] = " (deleted)";
  size_t suffix_size = strlen(suffix);
  bool deleted = text.size >= suffix_size &&
                 memcmp(text.data + text.size - suffix_size, suffix, suffix_size) == 0;
  char *name = arena_copy(arena, text.data, text.size - (deleted ? suffix_size : 0));
  unescape_newlines(name);
  bool is_device = strncmp(name, "/dev/", strlen("/dev/")) == 0 &&
                   strncmp(name, "/dev/ashmem/", strlen("/dev/ashmem/")) != 0;
  return (struct maps_entry){mapping.start, mapping.end, name, deleted, is_device};
}

/* In the order of their addresses, mappings are only ever appended. A listing that was read while
 * the process ran may hold some that overlap. */
static void fill_space(struct address_space *space, const struct mapping *mappings, size_t count) {
  struct keyed *order = memory_array(count, sizeof *order);
  for (size_t i = 0; i < count; i++)
    order[i] = (struct keyed){mappings[i].start, i};
  keyed_sort(order, count);
  for (size_t i = 0; i < count; i++)
    address_space_map(space, mappings[order[i].value]);
  free(order);
}

struct error *maps_parse(struct maps *maps, struct bytes text) {
  VEC(struct mapping) mappings = {0};
  struct error *err = NULL;
  struct lines lines = lines_over(text_without_bom(text));
  for (struct bytes line; !err && lines_next(&lines, &line);) {
    struct scanner s = {.next = line.data, .end = line.data + line.size};
    struct mapping mapping = scan_fields(&s);
    mapping.module = (uint32_t)mappings.count;
    if (!line.size) {
      err = error_create("line %zu is empty", lines.number);
    } else if (s.expected) {
      err = error_create("line %zu, column %td: expected %s", lines.number, s.next - line.data + 1,
                         s.expected);
    } else {
      struct bytes name = {s.next, (size_t)(s.end - s.next)};
      vec_push(&maps->entries, entry_of(&maps->arena, mapping, name));
      vec_push(&mappings, mapping);
    }
  }
  if (!err)
    fill_space(&maps->space, mappings.items, mappings.count);
  vec_deinit(&mappings);
  return error_advise(err, "give an unchanged copy of /proc/PID/maps");
}

struct error *maps_read(struct maps *maps, const char *path) {
  struct stream *stream;
  struct error *err = stream_open(path, &stream);
  if (err)
    return error_wrap(err, "%s", path);
  /* Whatever else this may be, such as /dev/zero, shows it before all of it has been read. */
  struct bytes start = stream_peek(stream, 1);
  struct bytes text = start.size && start.data[0] ? stream_peek_all(stream) : start;
  err = stream_take_error(stream);
  if (!err)
    err = maps_parse(maps, text);
  if (!err && !maps->entries.count)
    err = error_create("it lists no mapping; copy /proc/PID/maps while the process runs");
  stream_close(stream);
  return error_wrap(err, "%s", path);
}

void maps_deinit(struct maps *maps) {
  vec_deinit(&maps->entries);
  address_space_deinit(&maps->space);
  arena_deinit(&maps->arena);
}
