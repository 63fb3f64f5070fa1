/* Text for a terminal: no line is wider than it is, and colour only if it is wanted.
 *
 * All text passed in is printable (converter/printable.h). */
#pragma once

#include "formats/base/output.h"
#include "formats/model/stack_names.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_BLUE, STYLE_YELLOW, STYLE_RED };

struct screen {
  struct output *out;
  unsigned width; /* 0 for no limit. */
  bool colour;
  size_t column; /* Where the current line has got to. */
  size_t spaces; /* Held back until text follows, so that no line ends in any. */
};

/* For an `out` that is the file descriptor `fd`, or -1 for a file. Obeys COLUMNS, NO_COLOR and
 * TERM. */
struct screen screen_create(struct output *out, int fd);

/* How many columns the line has left. */
size_t screen_room(const struct screen *screen);

/* Moves right. */
void screen_indent(struct screen *screen, size_t count);

/* Text that does not fit ends in dots. */
PRINTF_LIKE(3, 4)
void screen_text(struct screen *screen, enum style style, const char *format, ...);

/* A table's cell and the space after it: aligned right, or left if `width` is negative. */
void screen_cell(struct screen *screen, enum style style, int width, const char *text);

/* A bar for a share, if there is room. */
void screen_bar(struct screen *screen, enum style style, uint64_t part, uint64_t whole);

void screen_end_line(struct screen *screen);

/* The rest of the line and as many more as it takes, indented to where it starts. */
PRINTF_LIKE(3, 4)
void screen_paragraph(struct screen *screen, enum style style, const char *format, ...);

/* A frame's function and its file and line, shortened to fit. */
void screen_frame(struct screen *screen, const struct stack_names *names,
                  const struct named_frame *frame);

/* A line for each frame, from the leaf up. */
void screen_stack(struct screen *screen, const struct stack_names *names, struct stack stack,
                  size_t indent);
