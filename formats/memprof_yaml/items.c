#include "formats/memprof_yaml/items.h"

#include "formats/memprof_yaml/frame_lines.h"

#include <string.h>
#include <yaml.h>

/* What an alias is charged for an item, besides its text and frames. */
enum { ITEM_COST = 16 };

/* A run of the log. */
struct span {
  size_t start, end;
};

struct open_anchor {
  uint32_t anchor;
  size_t start, depth;
};

struct items {
  struct stream *stream;
  struct frame_filter *filter;
  yaml_parser_t parser;
  yaml_event_t event;
  size_t line, depth;
  struct error *failure;

  VEC(struct item) log; /* The items of the nodes that have anchors. */
  struct arena log_arena;
  struct interner anchor_names;
  VEC(struct span) anchors; /* By the interner's number; empty while the node is open. */
  VEC(struct open_anchor) open_anchors;
  struct span replay;
  uint64_t replayed_size;
};

struct items *items_open(struct stream *stream, struct record_intake *intake) {
  struct items *items = memory_zeroed(1, sizeof *items);
  items->stream = stream;
  items->filter = frame_filter_create(stream, intake);
  if (!yaml_parser_initialize(&items->parser))
    memory_exhausted();
  yaml_parser_set_input(&items->parser, frame_filter_read, items->filter);
  return items;
}

struct error *items_close(struct items *items) {
  if (frame_filter_has_runs(items->filter))
    items_fail(items, "frames stand inside a string; look for an open quote");
  struct error *failure = items->failure;
  yaml_event_delete(&items->event);
  yaml_parser_delete(&items->parser);
  frame_filter_destroy(items->filter);
  vec_deinit(&items->log);
  arena_deinit(&items->log_arena);
  interner_deinit(&items->anchor_names);
  vec_deinit(&items->anchors);
  vec_deinit(&items->open_anchors);
  free(items);
  return failure;
}

size_t items_line(const struct items *items) {
  return items->line;
}

void items_fail_at(struct items *items, size_t line, struct error *cause) {
  if (items->failure)
    error_destroy(cause);
  else
    items->failure = error_wrap(cause, "line %zu", line);
}

bool items_failed(const struct items *items) {
  return items->failure;
}

static void fail_as_parser_did(struct items *items) {
  const yaml_parser_t *parser = &items->parser;
  if (parser->error == YAML_MEMORY_ERROR)
    memory_exhausted();
  if (parser->error == YAML_READER_ERROR)
    items->failure = error_create("not valid YAML: %s; save it as UTF-8 text", parser->problem);
  else
    items_fail_at(items, frame_filter_line(items->filter, parser->problem_mark.line),
                  error_create("not valid YAML: %s%s%s", parser->problem,
                               parser->context ? " " : "", parser->context ? parser->context : ""));
}

static void open_anchor(struct items *items, const yaml_char_t *name) {
  if (!name)
    return;
  uint32_t anchor = interner_add(&items->anchor_names, name, strlen((const char *)name));
  if (anchor == items->anchors.count)
    vec_push(&items->anchors, (struct span){0});
  items->anchors.items[anchor] = (struct span){0};
  vec_push(&items->open_anchors, (struct open_anchor){anchor, items->log.count, items->depth});
}

static void start_replay(struct items *items, const char *name) {
  uint32_t anchor = interner_find(&items->anchor_names, name, strlen(name));
  if (anchor == NO_INDEX || !items->anchors.items[anchor].end)
    items_fail(items, "the alias *%.60s follows no finished node with that anchor", name);
  else
    items->replay = items->anchors.items[anchor];
}

static struct item replay_item(struct items *items) {
  struct item item = items->log.items[items->replay.start++];
  items->replayed_size += ITEM_COST + item.text.size + item.frames.count;
  if (items->replayed_size > ALIAS_FREE_SIZE + (ALIAS_MAX_RATIO * stream_offset(items->stream)))
    items_fail(items, "aliases expand the text beyond the limit of %d times its size",
               ALIAS_MAX_RATIO);
  return item;
}

static struct item scalar_item(struct items *items) {
  const yaml_event_t *event = &items->event;
  const char *text = (const char *)event->data.scalar.value;
  const char *tag = (const char *)event->data.scalar.tag;
  struct item item = {.kind = ITEM_TEXT};
  if (tag && !strcmp(tag, FRAME_RUN_TAG)) {
    item.kind = ITEM_FRAMES;
    if (!frame_filter_take_run(items->filter, text, &item.frames))
      items_fail(items, "frames are misplaced here; check the indentation and the quotes");
    return item;
  }
  item.text = (struct bytes){event->data.scalar.value, event->data.scalar.length};
  if (event->data.scalar.plain_implicit && (!*text || !strcmp(text, "~") || !strcmp(text, "null")))
    item.kind = ITEM_NULL;
  return item;
}

/* False if the event gives no item. */
static bool parse_item(struct items *items, struct item *item) {
  yaml_event_t *event = &items->event;
  yaml_event_delete(event);
  if (!yaml_parser_parse(&items->parser, event)) {
    fail_as_parser_did(items);
    return false;
  }
  items->line = frame_filter_line(items->filter, event->start_mark.line);
  switch (event->type) {
  case YAML_STREAM_START_EVENT:
  case YAML_DOCUMENT_START_EVENT:
  case YAML_DOCUMENT_END_EVENT:
    return false;
  case YAML_ALIAS_EVENT:
    start_replay(items, (const char *)event->data.alias.anchor);
    return false;
  case YAML_SCALAR_EVENT:
    open_anchor(items, event->data.scalar.anchor);
    *item = scalar_item(items);
    return true;
  case YAML_MAPPING_START_EVENT:
    open_anchor(items, event->data.mapping_start.anchor);
    *item = (struct item){.kind = ITEM_MAPPING};
    return true;
  case YAML_SEQUENCE_START_EVENT:
    open_anchor(items, event->data.sequence_start.anchor);
    *item = (struct item){.kind = ITEM_LIST};
    return true;
  default:
    *item = (struct item){.kind = ITEM_END};
    return true;
  }
}

static void log_item(struct items *items, struct item item) {
  if (item.text.data)
    item.text.data = arena_copy(&items->log_arena, item.text.data, item.text.size);
  if (item.frames.count)
    item.frames.frames = arena_copy(&items->log_arena, item.frames.frames,
                                    item.frames.count * sizeof *item.frames.frames);
  vec_push(&items->log, item);
  struct open_anchor open = items->open_anchors.items[items->open_anchors.count - 1];
  if (open.depth == items->depth) {
    items->anchors.items[open.anchor] = (struct span){open.start, items->log.count};
    items->open_anchors.count--;
  }
}

struct item items_next(struct items *items) {
  struct item item = {0};
  for (bool found = false; !found && !items->failure;) {
    found = items->replay.start < items->replay.end;
    if (found)
      item = replay_item(items);
    else
      found = parse_item(items, &item);
  }
  if (items->failure)
    return (struct item){.kind = ITEM_END};
  items->depth += item.kind == ITEM_MAPPING || item.kind == ITEM_LIST;
  items->depth -= item.kind == ITEM_END && items->depth;
  if (items->open_anchors.count)
    log_item(items, item);
  return item;
}
