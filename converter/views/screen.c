#include "converter/views/screen.h"

#include "converter/views/naming.h"
#include "formats/base/utf8.h"

#include <inttypes.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
  LEAST_WIDTH = 20,
  USUAL_WIDTH = 80,
  PARAGRAPH_WIDTH = 100,
  FULL_NAME_WIDTH = 60, /* Longer names are shown in brief, however wide the screen is. */
  LEAST_NAME_WIDTH = 12,
};

static const char dots[] = "..";
static const char full_bar[] = "##############################";

static unsigned width_of_terminal(int fd) {
  struct winsize size;
  if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    return size.ws_col;
  return isatty(fd) ? USUAL_WIDTH : 0;
}

struct screen screen_create(struct output *out, int fd) {
  const char *columns = getenv("COLUMNS");
  const char *no_colour = getenv("NO_COLOR");
  const char *term = getenv("TERM");
  long asked = columns ? strtol(columns, NULL, 10) : 0;
  unsigned width = asked > 0 && asked <= UINT16_MAX ? (unsigned)asked : width_of_terminal(fd);
  return (struct screen){.out = out,
                         .width = width ? MAX(width, LEAST_WIDTH) : 0,
                         .colour = isatty(fd) && !(no_colour && *no_colour) &&
                                   !(term && strcmp(term, "dumb") == 0)};
}

size_t screen_room(const struct screen *screen) {
  if (screen->width == 0)
    return SIZE_MAX / 2;
  return screen->width - MIN(screen->column, screen->width);
}

/* Names are UTF-8 whatever the process's locale is. Without that locale, assume the worst. */
static size_t character_width(uint32_t character, locale_t *utf8) {
  if (character < 0x80)
    return 1;
  if (!*utf8)
    *utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  if (!*utf8)
    return 2;
  locale_t previous = uselocale(*utf8);
  int width = wcwidth((wchar_t)character);
  uselocale(previous);
  return width < 0 ? 2 : (size_t)width;
}

/* A run of whole characters. */
struct piece {
  const char *text;
  size_t size, width;
};

/* The longest start of `text` that is at most `limit` columns wide. */
static struct piece start_of(const char *text, size_t limit) {
  struct piece piece = {.text = text};
  locale_t utf8 = NULL; /* Loaded when first needed. */
  while (text[piece.size]) {
    uint32_t character;
    size_t size = utf8_decode(text + piece.size, &character);
    size_t width = character_width(character, &utf8);
    if (piece.width + width > limit)
      break;
    piece.size += MAX(size, 1);
    piece.width += width;
  }
  if (utf8)
    freelocale(utf8);
  return piece;
}

static size_t width_of(const char *text) {
  return start_of(text, SIZE_MAX).width;
}

static void put(struct screen *screen, enum style style, struct piece piece) {
  static const char *const codes[] = {[STYLE_BOLD] = "1",
                                      [STYLE_FAINT] = "2",
                                      [STYLE_BLUE] = "36",
                                      [STYLE_YELLOW] = "33",
                                      [STYLE_RED] = "31"};
  if (piece.size == 0)
    return;
  memset(output_extend(screen->out, screen->spaces), ' ', screen->spaces);
  screen->spaces = 0;
  bool styled = screen->colour && style != STYLE_PLAIN;
  if (styled)
    output_printf(screen->out, "\033[%sm", codes[style]);
  output_bytes(screen->out, piece.text, piece.size);
  if (styled)
    output_text(screen->out, "\033[0m");
  screen->column += piece.width;
}

static void put_clipped(struct screen *screen, enum style style, const char *text) {
  size_t room = screen_room(screen);
  struct piece piece = start_of(text, room);
  if (text[piece.size] == 0) {
    put(screen, style, piece);
  } else {
    put(screen, style, start_of(text, room - MIN(room, strlen(dots))));
    size_t count = MIN(strlen(dots), screen_room(screen));
    put(screen, style, (struct piece){dots, count, count});
  }
}

/* The end of a qualified name tells the most, so it is the start that goes. */
static void put_end(struct screen *screen, enum style style, const char *text, size_t limit) {
  size_t width = width_of(text);
  if (width > limit && limit > strlen(dots)) {
    put_clipped(screen, style, dots);
    text += start_of(text, width - limit + strlen(dots)).size;
  }
  put_clipped(screen, style, text);
}

void screen_indent(struct screen *screen, size_t count) {
  count = MIN(count, screen_room(screen));
  screen->spaces += count;
  screen->column += count;
}

void screen_text(struct screen *screen, enum style style, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = memory_vprintf(format, arguments);
  va_end(arguments);
  put_clipped(screen, style, text);
  free(text);
}

void screen_cell(struct screen *screen, enum style style, int width, const char *text) {
  size_t wanted = (size_t)abs(width);
  size_t padding = wanted - MIN(wanted, width_of(text));
  screen_indent(screen, width > 0 ? padding : 0);
  put_clipped(screen, style, text);
  screen_indent(screen, 1 + (width > 0 ? 0 : padding));
}

void screen_bar(struct screen *screen, enum style style, uint64_t part, uint64_t whole) {
  size_t width = MIN(screen_room(screen), strlen(full_bar));
  size_t length = whole ? (size_t)((((uint128)MIN(part, whole) * width) + (whole / 2)) / whole) : 0;
  put(screen, style, (struct piece){full_bar, length, length});
}

void screen_end_line(struct screen *screen) {
  output_u8(screen->out, '\n');
  screen->column = screen->spaces = 0;
}

void screen_paragraph(struct screen *screen, enum style style, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = memory_vprintf(format, arguments);
  va_end(arguments);
  size_t width = screen->width ? MIN(screen->width, PARAGRAPH_WIDTH) : PARAGRAPH_WIDTH;
  size_t indent = MIN(screen->column, width / 2);
  for (const char *rest = text; *rest;) {
    screen_indent(screen, screen->column ? 0 : indent);
    struct piece line = start_of(rest, width - MIN(screen->column, width));
    const char *space = rest[line.size] ? memrchr(rest, ' ', line.size + 1) : NULL;
    if (space)
      line.size = (size_t)(space - rest);
    put(screen, style, line);
    screen_end_line(screen);
    rest += line.size + (space != NULL);
  }
  free(text);
}

/* "file.cpp:12", or "+4:3" for line and column in a function that was not found, or "". */
static char *position_text(const struct stack_names *names, const struct named_frame *frame,
                           bool with_column) {
  const char *file = stack_names_file(names, frame->file);
  if (!file && (frame->line_offset || frame->column))
    return memory_printf("+%" PRIu32 ":%" PRIu32, frame->line_offset, frame->column);
  if (!file || !frame->line)
    return memory_string(file ? base_name(file) : "");
  if (!frame->column || !with_column)
    return memory_printf("%s:%" PRIu32, base_name(file), frame->line);
  return memory_printf("%s:%" PRIu32 ":%" PRIu32, base_name(file), frame->line, frame->column);
}

/* The full name, the brief one, or that without its outer scopes: the first that fits. */
static const char *name_within(const struct display_name *name, size_t limit) {
  if (width_of(name->full) <= MIN(limit, FULL_NAME_WIDTH))
    return name->full;
  const char *text = name->brief;
  for (size_t width = width_of(text); width > limit;) {
    const char *scope_end = strstr(text, "::");
    /* One inside short template arguments is not the end of a scope. */
    if (!scope_end || (memchr(text, '<', (size_t)(scope_end - text)) && scope_end[-1] != '>'))
      break;
    width -= MIN(width, (size_t)(scope_end + 2 - text));
    text = scope_end + 2;
  }
  return text;
}

/* Leaves `reserved` columns free. */
static void put_frame(struct screen *screen, const struct stack_names *names,
                      const struct named_frame *frame, bool with_column, size_t reserved) {
  size_t room = screen_room(screen) - MIN(screen_room(screen), reserved);
  char *position = position_text(names, frame, with_column);
  size_t position_width = *position ? width_of(position) + 1 : 0;
  size_t name_room = MAX(room - MIN(room, position_width), MIN(room, LEAST_NAME_WIDTH));
  size_t start = screen->column;
  put_end(screen, STYLE_PLAIN, name_within(&names->list.items[frame->name], name_room), name_room);
  room -= MIN(room, screen->column - start);
  if (*position && room > strlen(dots) + 1) {
    screen_indent(screen, 1);
    put_end(screen, STYLE_FAINT, position, room - 1);
  }
  free(position);
}

void screen_frame(struct screen *screen, const struct stack_names *names,
                  const struct named_frame *frame) {
  put_frame(screen, names, frame, false, 0);
}

void screen_stack(struct screen *screen, const struct stack_names *names, struct stack stack,
                  size_t indent) {
  struct frame_walk walk = frame_walk_start(names, stack);
  for (const struct named_frame *frame; (frame = frame_walk_next(&walk));) {
    const char *suffix = walk.current.count ? " (inlined)" : "";
    screen_indent(screen, indent);
    put_frame(screen, names, frame, true, strlen(suffix));
    put_clipped(screen, STYLE_FAINT, suffix);
    screen_end_line(screen);
  }
}
