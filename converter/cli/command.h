/* A command of the program and its options, as data. Parsing, --help, the manual page and the shell
 * completions are all derived from it. */
#pragma once

#include "converter/cli/terminal.h"
#include "converter/inputs.h"

/* How an option's value is stored in the settings, at its `offset`. */
enum option_kind {
  OPTION_FLAG,     /* bool. Also takes =true, =false, =1 and =0, as LLVM's tools do. */
  OPTION_TEXT,     /* const char *. */
  OPTION_LIST,     /* string_list; may be repeated. */
  OPTION_UNSIGNED, /* unsigned. */
  OPTION_FLOAT,    /* float, not negative. */
  OPTION_CHOICE,   /* An enum or int: the index of the value in `choices`, in any letter case. */
  OPTION_CALL,     /* Whatever `apply` makes of it. */
  OPTION_REFUSED,  /* An option of LLVM's that does not apply; `help` says why. Not listed. */
};

struct cli_option {
  const char *name;    /* Accepted after one dash or two, and never abbreviated. */
  const char *alias;   /* A second name, or one letter; may be null. Letters combine: -fCe FILE. */
  const char *value;   /* What --help calls its value: "FILE", "DIR", "N". Null if it takes none. */
  bool value_optional; /* The value can only follow "=". */
  const char *help;
  enum option_kind kind;
  size_t offset;
  const char *const *choices; /* Ends with null. */
  /* `target` is the settings plus `offset`, and `value` is null if none was given. */
  struct error *(*apply)(void *target, const char *value);
};

struct option_group {
  const char *title;
  const struct cli_option *options;
  size_t count;
};

#define OPTION_GROUP(title, options) {title, options, COUNT_OF(options)}

/* Groups that several commands share. Their offsets are into a struct cli_settings. */
extern const struct option_group input_options;     /* Lists, weights, --failure-mode, -j. */
extern const struct option_group reading_options;   /* Just the last two of those. */
extern const struct option_group binary_options;    /* --profiled-binary, --binary-dir ... */
extern const struct option_group debug_options;     /* --debug-file-directory, --dwp ... */
extern const struct option_group perf_options;      /* --event, --pid, --symfs ... */
extern const struct option_group threshold_options; /* clang's, for cold and hot. */
extern const struct option_group view_options;      /* For --format=pprof, folded and html. */

struct command {
  const char *name;
  const char *alias;                        /* May be null. */
  const char *operands;                     /* "[OPTION...] PROFILE..." */
  const char *summary;                      /* One line. */
  const char *description;                  /* Paragraphs. */
  const char *examples;                     /* Shell lines and their "#" comments. */
  const struct option_group *const *groups; /* Ends with null. The first of a name counts. */
  /* argv[0] is the command's name. An error is printed, and makes the exit status 1. */
  struct error *(*run)(int argc, char **argv);
};

extern const struct command convert_command, show_command, report_command, diff_command,
    symbolize_command, help_command;

/* All of them. Ends with null. */
extern const struct command *const cli_commands[];

MUST_USE struct error *cli_find_command(const char *name, const struct command **found);

/* The settings of every command begin with one of these. */
struct cli_settings {
  struct job job; /* First, so that offsets into it are offsets into the settings. */
  string_list operands;
  string_list weighted_inputs, input_lists;
  VEC(const struct cli_option *) given;
  struct input_search search;
  struct terminal terminal;
  struct arena arena;
};

/* Initializes `settings` with a reporter for the terminal, and applies the arguments to it and to
 * what follows it, which the caller has given its defaults. For --help it prints and exits.
 * Deinitialize the settings after a failure too. */
MUST_USE struct error *cli_parse(const struct command *command, int argc, char **argv,
                                 struct cli_settings *settings);
void cli_settings_deinit(struct cli_settings *settings);

/* Adds the operands, the weighted inputs and the lists to the job's inputs, and expands folders.
 * Fails if that leaves no input. */
MUST_USE struct error *cli_gather_inputs(struct cli_settings *settings);

/* The first option of `group` that the user gave, or null. */
const struct cli_option *cli_first_given(const struct cli_settings *settings,
                                         const struct option_group *group);

/* For an `apply` of an option: the value as OPTION_UNSIGNED and OPTION_CHOICE read it. */
MUST_USE struct error *cli_parse_unsigned(const char *value, unsigned *number);
MUST_USE struct error *cli_parse_choice(const char *const *choices, const char *value, int *index);

/* The @files that the program's arguments came from. */
const string_list *cli_response_files(void);
