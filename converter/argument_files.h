/* The two kinds of text file that stand for arguments: lists of inputs, and @response files.
 * All strings that come from them live in the given arena. */
#pragma once

#include "converter/job.h"
#include "formats/base/arena.h"

enum {
  ARGUMENT_TEXT_MAX_SIZE = 256 << 20, /* Of one list, and of all response files together. */
  RESPONSE_FILE_MAX_DEPTH = 16,
  RESPONSE_FILE_MAX_COUNT = 10000,
};

/* Reads all of a file, a pipe or "-", and refuses what is not text. Errors name the file. */
MUST_USE struct error *argument_file_read(struct arena *arena, const char *path,
                                          struct bytes *text);

typedef VEC(struct job_input) input_list;

/* Appends the [WEIGHT,]PATH of each line that is neither blank nor a "#" comment. */
MUST_USE struct error *input_list_parse(struct arena *arena, struct bytes text,
                                        input_list *entries);

/* One such entry, which must have its weight. */
MUST_USE struct error *weighted_input_parse(struct arena *arena, const char *entry,
                                            struct job_input *input);

/* Appends the words of a response file. White space separates them, quotes and backslashes work as
 * in GCC's, and a line that starts with "#" is a comment. */
MUST_USE struct error *response_text_split(struct arena *arena, struct bytes text,
                                           string_list *words);

/* A command line with its response files expanded. All zeros is an empty one. */
struct expanded_arguments {
  string_list words;
  string_list files;
  size_t text_size;
  struct arena arena;
};

/* Appends `word`, which is borrowed, or for @FILE the words of that file, expanded in turn. */
MUST_USE struct error *expanded_arguments_add(struct expanded_arguments *arguments,
                                              const char *word);
void expanded_arguments_deinit(struct expanded_arguments *arguments);
