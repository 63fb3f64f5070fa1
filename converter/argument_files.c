#include "converter/argument_files.h"

#include "formats/base/lines.h"
#include "formats/base/stream.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static struct error *read_text(struct arena *arena, struct stream *stream, struct bytes *text) {
  struct bytes all = stream_peek(stream, (size_t)ARGUMENT_TEXT_MAX_SIZE + 1);
  if (all.size && memchr(all.data, 0, all.size))
    return error_create("this is not a list of names or arguments, since it holds a zero byte; "
                        "if it is text in UTF-16, save it as UTF-8");
  if (all.size > ARGUMENT_TEXT_MAX_SIZE)
    return error_create("longer than the limit of %d MiB; merge in stages",
                        ARGUMENT_TEXT_MAX_SIZE >> 20);
  char *copy = arena_copy(arena, all.data, all.size);
  /* Were a lone CR no line end, a comment could hide all that follows it. */
  for (char *at = strchr(copy, '\r'); at; at = strchr(at + 1, '\r'))
    if (at[1] != '\n')
      *at = '\n';
  *text = (struct bytes){(const uint8_t *)copy, all.size};
  return stream_take_error(stream);
}

struct error *argument_file_read(struct arena *arena, const char *path, struct bytes *text) {
  *text = (struct bytes){0};
  struct stream *stream;
  struct error *err = stream_open(path, &stream);
  if (!err) {
    err = read_text(arena, stream, text);
    stream_close(stream);
  }
  return error_wrap(err, "%s", path);
}

static char *trimmed_copy(struct arena *arena, const char *start, size_t size) {
  struct bytes text = text_trimmed((struct bytes){(const uint8_t *)start, size});
  return arena_copy(arena, text.data, text.size);
}

static struct error *parse_weight(const char *text, uint32_t *weight) {
  char *end;
  unsigned long long value = strtoull(text, &end, 10);
  if (!isdigit((unsigned char)*text) || *end || value == 0 || value > UINT32_MAX)
    return error_create("the weight '%s' is not a whole number from 1 to %" PRIu32, text,
                        UINT32_MAX);
  *weight = (uint32_t)value;
  return NULL;
}

struct error *weighted_input_parse(struct arena *arena, const char *entry,
                                   struct job_input *input) {
  *input = (struct job_input){.path = "", .weight = 1};
  const char *comma = strchr(entry, ',');
  if (!comma)
    return error_create("'%s' has no weight; write WEIGHT,FILE", entry);
  input->path = trimmed_copy(arena, comma + 1, strlen(comma + 1));
  if (!*input->path)
    return error_create("'%s' names no file; write WEIGHT,FILE", entry);
  return parse_weight(trimmed_copy(arena, entry, (size_t)(comma - entry)), &input->weight);
}

/* A comma may also be part of a path. What looks like a number before it is meant as a weight. */
static bool starts_with_weight(const char *entry) {
  return entry[strspn(entry, "0123456789+-. \t")] == ',';
}

struct error *input_list_parse(struct arena *arena, struct bytes text, input_list *entries) {
  struct lines lines = lines_over(text);
  for (struct bytes line; lines_next(&lines, &line);) {
    line = text_trimmed(line);
    if (!line.size || line.data[0] == '#')
      continue;
    const char *entry = arena_copy(arena, line.data, line.size);
    struct job_input input = {entry, 1};
    if (starts_with_weight(entry)) {
      struct error *err = weighted_input_parse(arena, entry, &input);
      if (err)
        return error_wrap(err, "line %zu", lines.number);
    }
    vec_push(entries, input);
  }
  return NULL;
}

/* Moves one word from the front of `line` into `word`, which has room for all of the line. */
static struct error *take_word(struct bytes *line, char *word) {
  uint8_t quote = 0;
  size_t at = 0;
  for (; at < line->size && (quote || !isspace(line->data[at])); at++) {
    uint8_t byte = line->data[at];
    if (byte == '\\') {
      if (at + 1 < line->size)
        *word++ = (char)line->data[++at];
    } else if (quote ? byte == quote : byte == '"' || byte == '\'') {
      quote = quote ? 0 : byte;
    } else {
      *word++ = (char)byte;
    }
  }
  *word = 0;
  *line = (struct bytes){line->data + at, line->size - at};
  return quote ? error_create("a %c is not closed; put \\ before it if it is part of a name", quote)
               : NULL;
}

static struct error *split_line(struct arena *arena, struct bytes line, string_list *words) {
  char *word = arena_array(arena, line.size + 1, 1);
  while (line.size) {
    /* A last backslash is left over from a shell command that went on in the next line. */
    if (isspace(line.data[0]) || (line.size == 1 && line.data[0] == '\\')) {
      line = (struct bytes){line.data + 1, line.size - 1};
      continue;
    }
    struct error *err = take_word(&line, word);
    if (err)
      return err;
    vec_push(words, word);
    word += strlen(word) + 1;
  }
  return NULL;
}

struct error *response_text_split(struct arena *arena, struct bytes text, string_list *words) {
  struct lines lines = lines_over(text);
  for (struct bytes line; lines_next(&lines, &line);) {
    struct bytes content = text_trimmed(line);
    if (!content.size || content.data[0] == '#')
      continue;
    struct error *err = split_line(arena, line, words);
    if (err)
      return error_wrap(err, "line %zu", lines.number);
  }
  return NULL;
}

static struct error *expand(struct expanded_arguments *arguments, const char *word,
                            unsigned depth) {
  if (word[0] != '@' || !word[1]) {
    vec_push(&arguments->words, word);
    return NULL;
  }
  const char *path = word + 1;
  if (depth == RESPONSE_FILE_MAX_DEPTH)
    return error_create("%s: response files are nested more than %d deep; does one name itself?",
                        path, RESPONSE_FILE_MAX_DEPTH);
  struct bytes text;
  struct error *err = argument_file_read(&arguments->arena, path, &text);
  if (err)
    return error_wrap(err, "response file");
  vec_push(&arguments->files, path);
  arguments->text_size += text.size;
  if (arguments->files.count > RESPONSE_FILE_MAX_COUNT ||
      arguments->text_size > ARGUMENT_TEXT_MAX_SIZE)
    return error_create("%s: past the limit of %d response files or %d MiB in all; merge in stages",
                        path, RESPONSE_FILE_MAX_COUNT, ARGUMENT_TEXT_MAX_SIZE >> 20);

  string_list words = {0};
  err = error_wrap(response_text_split(&arguments->arena, text, &words), "%s", path);
  for (size_t i = 0; !err && i < words.count; i++)
    err = expand(arguments, words.items[i], depth + 1);
  vec_deinit(&words);
  return err;
}

struct error *expanded_arguments_add(struct expanded_arguments *arguments, const char *word) {
  return expand(arguments, word, 0);
}

void expanded_arguments_deinit(struct expanded_arguments *arguments) {
  vec_deinit(&arguments->words);
  vec_deinit(&arguments->files);
  arena_deinit(&arguments->arena);
}
