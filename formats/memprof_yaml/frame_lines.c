#include "formats/memprof_yaml/frame_lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FRAME_LINE_START "- { Function: 0x"

enum { MAX_INDENT = 64, LOOKAHEAD = MAX_INDENT + FRAME_LINE_MAX_SIZE + 2, MAX_RUN = 4096 };

struct frame_run {
  size_t parser_line;
  size_t count;
};

struct frame_filter {
  struct stream *stream;
  struct record_intake *intake;
  struct interner lines;
  VEC(uint32_t) line_frames; /* By the interner's number; NO_INDEX if spelled another way. */

  VEC(char) text; /* For the parser, which has had `text_given` bytes of it. */
  size_t text_given;
  size_t parser_line;
  bool in_line;

  VEC(struct frame_run) runs; /* Those from `first_run` and `first_frame` on are not taken yet. */
  VEC(uint32_t) frames;
  size_t first_run, first_frame;
  uint64_t runs_made, runs_taken;
  size_t lines_taken_out; /* By the runs taken. */
};

static size_t format_line(char *text, int guid_digits, uint64_t guid, uint32_t line_offset,
                          uint32_t column, bool is_inline) {
  return (size_t)snprintf(text, FRAME_LINE_MAX_SIZE,
                          FRAME_LINE_START "%0*" PRIx64 ", LineOffset: %" PRIu32
                                           ", Column: %" PRIu32 ", IsInlineFrame: %s }",
                          guid_digits, guid, line_offset, column, is_inline ? "true" : "false");
}

size_t frame_line_format(char text[FRAME_LINE_MAX_SIZE], uint64_t guid, uint32_t line_offset,
                         uint32_t column, bool is_inline) {
  return format_line(text, 1, guid, line_offset, column, is_inline);
}

/* The number after the next colon, which `*text` moves past. */
static uint64_t next_value(char **text, int base) {
  char *colon = strchr(*text, ':');
  return colon ? strtoull(colon + 1, text, base) : 0;
}

/* Reads loosely, then makes sure by printing the frame again. LLVM 20 pads a GUID with zeros. */
static uint32_t parse_line(struct frame_filter *filter, const char *line, size_t size) {
  char *rest = (char *)line;
  uint64_t guid = next_value(&rest, 16);
  uint32_t line_offset = (uint32_t)next_value(&rest, 10);
  uint32_t column = (uint32_t)next_value(&rest, 10);
  bool is_inline = strstr(rest, "true");
  char printed[FRAME_LINE_MAX_SIZE];
  int digits = line[strlen(FRAME_LINE_START)] == '0' ? 16 : 1;
  if (format_line(printed, digits, guid, line_offset, column, is_inline) != size ||
      memcmp(printed, line, size) != 0)
    return NO_INDEX;
  return record_intake_frame(filter->intake, guid, line_offset, column, is_inline);
}

/* The frame on the line that `text` starts with, after `indent` spaces, or NO_INDEX. */
static uint32_t match_line(struct frame_filter *filter, struct bytes text, size_t indent,
                           size_t *line_size) {
  static const char spaces[MAX_INDENT] = {[0 ... MAX_INDENT - 1] = ' '};
  if (text.size < indent + sizeof FRAME_LINE_START || memcmp(text.data, spaces, indent) != 0 ||
      memcmp(text.data + indent, FRAME_LINE_START, strlen(FRAME_LINE_START)) != 0)
    return NO_INDEX;
  const uint8_t *start = text.data + indent;
  const uint8_t *end = memchr(start, '\n', MIN(text.size - indent, FRAME_LINE_MAX_SIZE));
  if (!end)
    return NO_INDEX;
  *line_size = (size_t)(end - text.data) + 1;
  size_t size = (size_t)(end - start) - (end[-1] == '\r');
  uint32_t number = interner_add(&filter->lines, start, size);
  if (number == filter->line_frames.count) {
    uint32_t frame = parse_line(filter, (const char *)filter->lines.keys.items[number].data, size);
    vec_push(&filter->line_frames, frame);
  }
  return filter->line_frames.items[number];
}

/* Moves past the frame lines of one indentation that come next, and returns how many they are. */
static size_t gather_run(struct frame_filter *filter, size_t indent) {
  size_t count = 0;
  for (; count < MAX_RUN; count++) {
    size_t size = 0;
    uint32_t frame = match_line(filter, stream_peek(filter->stream, LOOKAHEAD), indent, &size);
    if (frame == NO_INDEX)
      break;
    vec_push(&filter->frames, frame);
    stream_skip(filter->stream, size);
  }
  return count;
}

static bool replace_run(struct frame_filter *filter) {
  struct bytes text = stream_peek(filter->stream, LOOKAHEAD);
  size_t indent = 0;
  while (indent < MIN(text.size, MAX_INDENT) && text.data[indent] == ' ')
    indent++;
  size_t count = gather_run(filter, indent);
  if (!count)
    return false;
  vec_push(&filter->runs, (struct frame_run){filter->parser_line++, count});
  vec_reserve(&filter->text, LOOKAHEAD);
  filter->text.count += (size_t)snprintf(filter->text.items + filter->text.count, LOOKAHEAD,
                                         "%*s- " FRAME_RUN_TAG " %" PRIu64 "\n", (int)indent, "",
                                         filter->runs_made++);
  return true;
}

/* Copies up to the end of the line, or `limit` bytes. False at the end of the input. */
static bool copy_line(struct frame_filter *filter, size_t limit) {
  struct bytes text = stream_peek(filter->stream, 1);
  size_t size = MIN(text.size, limit);
  if (!size)
    return false;
  const uint8_t *end = memchr(text.data, '\n', size);
  if (end) {
    size = (size_t)(end - text.data) + 1;
    filter->parser_line++;
  }
  filter->in_line = !end;
  memcpy(vec_extend(&filter->text, size), text.data, size);
  return stream_skip(filter->stream, size);
}

static void drop_taken_runs(struct frame_filter *filter) {
  if (!filter->first_run)
    return;
  filter->runs.count -= filter->first_run;
  filter->frames.count -= filter->first_frame;
  memmove(filter->runs.items, filter->runs.items + filter->first_run,
          filter->runs.count * sizeof *filter->runs.items);
  memmove(filter->frames.items, filter->frames.items + filter->first_frame,
          filter->frames.count * sizeof *filter->frames.items);
  filter->first_run = filter->first_frame = 0;
}

int frame_filter_read(void *data, unsigned char *buffer, size_t size, size_t *size_read) {
  struct frame_filter *filter = data;
  if (filter->text_given == filter->text.count) {
    drop_taken_runs(filter);
    filter->text_given = filter->text.count = 0;
    while (filter->text.count + LOOKAHEAD < size || !filter->text.count)
      if ((filter->in_line || !replace_run(filter)) && !copy_line(filter, LOOKAHEAD))
        break;
  }
  *size_read = MIN(size, filter->text.count - filter->text_given);
  if (*size_read)
    memcpy(buffer, filter->text.items + filter->text_given, *size_read);
  filter->text_given += *size_read;
  return 1;
}

bool frame_filter_take_run(struct frame_filter *filter, const char *text, struct frame_list *run) {
  char *end;
  if (!frame_filter_has_runs(filter) || strtoull(text, &end, 10) != filter->runs_taken || *end)
    return false;
  size_t count = filter->runs.items[filter->first_run++].count;
  *run = (struct frame_list){filter->frames.items + filter->first_frame, count};
  filter->first_frame += count;
  filter->lines_taken_out += count - 1;
  filter->runs_taken++;
  return true;
}

bool frame_filter_has_runs(const struct frame_filter *filter) {
  return filter->first_run < filter->runs.count;
}

size_t frame_filter_line(const struct frame_filter *filter, size_t parser_line) {
  size_t line = parser_line + filter->lines_taken_out + 1;
  for (size_t i = filter->first_run;
       i < filter->runs.count && filter->runs.items[i].parser_line < parser_line; i++)
    line += filter->runs.items[i].count - 1;
  return line;
}

struct frame_filter *frame_filter_create(struct stream *stream, struct record_intake *intake) {
  struct frame_filter *filter = memory_zeroed(1, sizeof *filter);
  filter->stream = stream;
  filter->intake = intake;
  return filter;
}

void frame_filter_destroy(struct frame_filter *filter) {
  interner_deinit(&filter->lines);
  vec_deinit(&filter->line_frames);
  vec_deinit(&filter->text);
  vec_deinit(&filter->runs);
  vec_deinit(&filter->frames);
  free(filter);
}
