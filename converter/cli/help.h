/* Describing the commands and their options to a user. */
#pragma once

#include "converter/cli/command.h"
#include "formats/base/output.h"

#define PROGRAM_SUMMARY "turn raw profiles into profiles that a compiler can use"

/* --help and --version, which every command takes. */
extern const struct option_group general_options;

/* Carries out one of general_options, and ends the process. */
_Noreturn void answer_and_exit(const struct command *command, const struct cli_option *option);

MUST_USE struct error *version_print(void);

/* Prints `err`, if any, destroys it, and gives the exit status that it stands for. */
int exit_status_of(struct error *err);

/* What goes before the name of an option: "-" for a letter and "--" for a word. */
const char *dashes_for(const char *name);

/* Leaves out empty choices, which stand for values that cannot be asked for. */
const char *choices_joined(struct arena *arena, const char *const *choices, const char *separator);

/* "-o, --output=FILE" */
const char *option_synopsis(struct arena *arena, const struct cli_option *option);

/* The option's help, and its choices if the help does not name them all. */
const char *option_description(struct arena *arena, const struct cli_option *option);

struct listed_option {
  const struct cli_option *option;
  const char *heading; /* The title of the group that it is the first of; otherwise null. */
};

/* The options that `command` advertises, general_options last. Ends with a null `option`. */
const struct listed_option *listed_options(struct arena *arena, const struct command *command);

/* Each of these describes the whole program. */
void manual_page_write(struct output *out, struct arena *arena);
void bash_completion_write(struct output *out, struct arena *arena);
void zsh_completion_write(struct output *out, struct arena *arena);
