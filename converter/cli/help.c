#include "converter/cli/help.h"

#include <llvm/Config/llvm-config.h>
#include <stdio.h>

enum { PAGE_WIDTH = 80, HELP_COLUMN = 30 };

static const struct cli_option general[] = {
    {.name = "help", .alias = "h", .help = "Show this help"},
    {.name = "version", .help = "Show the version"},
    /* llvm-profdata's other ways to ask for help. This kind keeps them off the list. */
    {.name = "help-hidden", .kind = OPTION_REFUSED},
    {.name = "help-list", .alias = "help-list-hidden", .kind = OPTION_REFUSED},
};

const struct option_group general_options = OPTION_GROUP("General", general);

const char *dashes_for(const char *name) {
  return name[1] ? "--" : "-";
}

const char *choices_joined(struct arena *arena, const char *const *choices, const char *separator) {
  const char *text = "";
  for (; *choices; choices++)
    if (**choices)
      text = arena_printf(arena, "%s%s%s", text, *text ? separator : "", *choices);
  return text;
}

const char *option_synopsis(struct arena *arena, const struct cli_option *option) {
  const char *text = arena_printf(arena, "%s%s", dashes_for(option->name), option->name);
  if (option->alias)
    text = arena_printf(arena, "%s%s, %s", dashes_for(option->alias), option->alias, text);
  if (!option->value)
    return text;
  if (option->value_optional)
    return arena_printf(arena, "%s[=%s]", text, option->value);
  return arena_printf(arena, "%s%s%s", text, option->name[1] ? "=" : " ", option->value);
}

const char *option_description(struct arena *arena, const struct cli_option *option) {
  for (const char *const *choice = option->choices; choice && *choice; choice++)
    if (!strstr(option->help, *choice) && !strstr(option->value, *choice))
      return arena_printf(arena, "%s (%s)", option->help,
                          choices_joined(arena, option->choices, ", "));
  return option->help;
}

static struct listed_option *list_group(struct listed_option *next,
                                        const struct option_group *group) {
  const char *heading = group->title;
  for (size_t i = 0; i < group->count; i++) {
    if (group->options[i].kind != OPTION_REFUSED) {
      *next++ = (struct listed_option){&group->options[i], heading};
      heading = NULL;
    }
  }
  return next;
}

const struct listed_option *listed_options(struct arena *arena, const struct command *command) {
  size_t most = general_options.count;
  for (const struct option_group *const *group = command->groups; *group; group++)
    most += (*group)->count;
  struct listed_option *list = arena_array(arena, most + 1, sizeof *list);
  struct listed_option *next = list;
  for (const struct option_group *const *group = command->groups; *group; group++)
    next = list_group(next, *group);
  list_group(next, &general_options);
  return list;
}

/* Fills lines with the words of `text`, starting at column `indent`. A blank line stays one. */
static void print_wrapped(struct output *out, const char *text, int indent) {
  int column = indent;
  while (*text) {
    int size = (int)strcspn(text, " \n");
    if (column > indent && column + 1 + size > PAGE_WIDTH) {
      output_printf(out, "\n%*s", indent, "");
      column = indent;
    }
    output_printf(out, "%s%.*s", column > indent ? " " : "", size, text);
    column += size + (column > indent);
    text += size;
    bool paragraph_ends = strncmp(text, "\n\n", 2) == 0;
    text += strspn(text, " \n");
    if (paragraph_ends && *text) {
      output_printf(out, "\n\n%*s", indent, "");
      column = indent;
    }
  }
  output_u8(out, '\n');
}

static void print_row(struct output *out, const char *term, const char *text, int column) {
  if ((int)strlen(term) + 4 > column)
    output_printf(out, "  %s\n%*s", term, column, "");
  else
    output_printf(out, "  %-*s", column - 2, term);
  print_wrapped(out, text, column);
}

static void print_examples(struct output *out, const char *examples) {
  output_text(out, "\nExamples:\n");
  while (*examples) {
    int size = (int)strcspn(examples, "\n");
    output_printf(out, "%s%.*s\n", size ? "  " : "", size, examples);
    examples += size + (examples[size] == '\n');
  }
}

static void print_command(struct output *out, struct arena *arena, const struct command *command) {
  output_printf(out, "Usage: profconv %s %s\n", command->name, command->operands);
  if (command->alias)
    output_printf(out, "       profconv %s %s\n", command->alias, command->operands);
  output_u8(out, '\n');
  print_wrapped(out, command->description, 0);
  for (const struct listed_option *each = listed_options(arena, command); each->option; each++) {
    if (each->heading)
      output_printf(out, "\n%s:\n", each->heading);
    print_row(out, option_synopsis(arena, each->option), option_description(arena, each->option),
              HELP_COLUMN);
  }
  print_examples(out, command->examples);
}

static void print_program(struct output *out, struct arena *arena) {
  enum { SUMMARY_COLUMN = 18 };
  output_text(out, "profconv: " PROGRAM_SUMMARY "\n\n"
                   "Usage: profconv COMMAND [OPTION...] [ARGUMENT...]\n\nCommands:\n");
  for (const struct command *const *each = cli_commands; *each; each++) {
    const struct command *command = *each;
    const char *names = command->alias
                            ? arena_printf(arena, "%s, %s", command->name, command->alias)
                            : command->name;
    print_row(out, names, command->summary, SUMMARY_COLUMN);
  }
  output_text(out, "\n'profconv COMMAND --help' lists the options of a command. They take one dash "
                   "or\ntwo, and @FILE stands for the arguments in FILE.\n");
  print_examples(out, "profconv convert memprof.profraw.* --profiled-binary app -o app.profdata\n"
                      "clang++ -O2 -g -fmemory-profile-use=app.profdata -c app.cpp\n"
                      "profconv report memprof.profraw.* --profiled-binary app\n");
}

enum help_format { HELP_TEXT, HELP_MAN, HELP_BASH, HELP_ZSH };

/* Of `command`, or of the whole program if that is null. */
static struct error *help_print(const struct command *command, enum help_format format) {
  static void (*const writers[])(struct output *, struct arena *) = {
      [HELP_TEXT] = print_program,
      [HELP_MAN] = manual_page_write,
      [HELP_BASH] = bash_completion_write,
      [HELP_ZSH] = zsh_completion_write,
  };
  struct output out;
  struct error *err = output_open(&out, "-");
  if (err)
    return err;
  struct arena arena = {0};
  if (command)
    print_command(&out, &arena, command);
  else
    writers[format](&out, &arena);
  arena_deinit(&arena);
  return output_commit(&out);
}

struct error *version_print(void) {
  struct output out;
  struct error *err = output_open(&out, "-");
  if (err)
    return err;
  output_text(&out, "profconv " PROFCONV_VERSION " (built with LLVM " LLVM_VERSION_STRING ")\n");
  return output_commit(&out);
}

int exit_status_of(struct error *err) {
  if (!err)
    return EXIT_SUCCESS;
  fprintf(stderr, "profconv: error: %s\n", error_text(err));
  error_destroy(err);
  return EXIT_FAILURE;
}

void answer_and_exit(const struct command *command, const struct cli_option *option) {
  bool version = strcmp(option->name, "version") == 0;
  exit(exit_status_of(version ? version_print() : help_print(command, HELP_TEXT)));
}

struct help_settings {
  struct cli_settings common;
  enum help_format format;
};

static const struct cli_option help_table[] = {
    {.name = "format",
     .value = "FORMAT",
     .help = "Print text, the man page, or the completions for bash or zsh",
     .kind = OPTION_CHOICE,
     .offset = offsetof(struct help_settings, format),
     .choices = (const char *const[]){"text", "man", "bash", "zsh", NULL}},
};

static const struct option_group help_options = OPTION_GROUP("Output", help_table);

static struct error *run_help(int argc, char **argv) {
  struct help_settings settings = {0};
  struct error *err = cli_parse(&help_command, argc, argv, &settings.common);
  const string_list *names = &settings.common.operands;
  if (!err && names->count > (settings.format == HELP_TEXT))
    err = error_create("help takes one command, or --format without a command");
  const struct command *command = NULL;
  if (!err && names->count)
    err = cli_find_command(names->items[0], &command);
  if (!err)
    err = help_print(command, settings.format);
  cli_settings_deinit(&settings.common);
  return err;
}

const struct command help_command = {
    .name = "help",
    .operands = "[OPTION...] [COMMAND]",
    .summary = "Describe the program, or one command",
    .description = "Describes a command. Without one, describes the program for people, for man "
                   "or for a shell.",
    .examples = "# Completions for a profconv that is not installed\n"
                "source <(profconv help --format=bash)\n",
    .groups = (const struct option_group *const[]){&help_options, NULL},
    .run = run_help,
};
