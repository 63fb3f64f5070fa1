/* A shortcut past libyaml for the lines that hold one frame each, which are 95% of a profile.
 *
 * The filter hands libyaml the input with each run of such lines replaced by a single list item,
 * tagged FRAME_RUN_TAG, and keeps the run's frames until the parser arrives there. Only lines
 * spelled exactly as the tools print them are taken: libyaml sees all else unchanged. */
#pragma once

#include "formats/base/stream.h"
#include "formats/model/record_intake.h"

#define FRAME_RUN_TAG "!profconv-frames"

enum { FRAME_LINE_MAX_SIZE = 128 };

/* "- { Function: ... }" with a zero byte after it. Returns its length. */
size_t frame_line_format(char text[FRAME_LINE_MAX_SIZE], uint64_t guid, uint32_t line_offset,
                         uint32_t column, bool is_inline);

struct frame_filter;

struct frame_filter *frame_filter_create(struct stream *stream, struct record_intake *intake);
void frame_filter_destroy(struct frame_filter *filter);

/* A read handler for libyaml, whose `data` is the filter. */
int frame_filter_read(void *data, unsigned char *buffer, size_t size, size_t *size_read);

/* The frames behind the tagged item `text`, which last until the parser next reads. False unless
 * that is the next run. */
bool frame_filter_take_run(struct frame_filter *filter, const char *text, struct frame_list *run);

/* Whether some run was never taken, because it stood inside a string. */
bool frame_filter_has_runs(const struct frame_filter *filter);

/* The input's line, from 1, for one that libyaml counted, from 0, past the last run taken. */
size_t frame_filter_line(const struct frame_filter *filter, size_t parser_line);
