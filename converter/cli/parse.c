/* From a command's arguments to its settings. */
#include "converter/cli/command.h"

#include "converter/cli/help.h"
#include "converter/cli/suggest.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <string.h>

struct error *cli_parse_unsigned(const char *value, unsigned *number) {
  char *end;
  unsigned long long parsed = strtoull(value, &end, 10);
  if (!isdigit((unsigned char)*value) || *end || parsed > UINT_MAX)
    return error_create("'%s' is not a whole number from 0 to %u", value, UINT_MAX);
  *number = (unsigned)parsed;
  return NULL;
}

struct error *cli_parse_choice(const char *const *choices, const char *value, int *index) {
  for (int i = 0; choices[i]; i++) {
    if (*value && strcasecmp(choices[i], value) == 0) {
      *index = i;
      return NULL;
    }
  }
  struct arena arena = {0};
  struct error *err =
      error_create("'%s' is not one of %s", value, choices_joined(&arena, choices, ", "));
  arena_deinit(&arena);
  return err;
}

static struct error *parse_float(const char *value, float *number) {
  char *end;
  float parsed = strtof(value, &end);
  if (end == value || *end || !isfinite(parsed) || parsed < 0)
    return error_create("'%s' is not a number of 0 or more, such as 0.05", value);
  *number = parsed;
  return NULL;
}

static struct error *parse_flag(const char *value, bool *flag) {
  static const char *const spellings[] = {"false", "true", "0", "1", NULL};
  int index = 1;
  struct error *err = value ? cli_parse_choice(spellings, value, &index) : NULL;
  *flag = index % 2;
  return err;
}

static struct error *store(const struct cli_option *option, void *target, const char *value) {
  if (option->kind == OPTION_REFUSED)
    return error_create("%s", option->help);
  if (option->kind == OPTION_FLAG)
    return parse_flag(value, target);
  if (value && !option->value)
    return error_create("it takes no value");
  if (option->kind == OPTION_CALL)
    return option->apply(target, value);
  if (!value || !*value)
    return error_create("its %s is empty", option->value);

  switch (option->kind) {
  case OPTION_UNSIGNED:
    return cli_parse_unsigned(value, target);
  case OPTION_FLOAT:
    return parse_float(value, target);
  case OPTION_CHOICE:
    return cli_parse_choice(option->choices, value, target);
  case OPTION_LIST:
    vec_push((string_list *)target, value);
    return NULL;
  default:
    *(const char **)target = value;
    return NULL;
  }
}

struct parser {
  const struct command *command;
  struct cli_settings *settings;
  VEC(const struct cli_option *) options;
  VEC(char) letters; /* getopt's string of short options. */
};

static bool is_spelled(const char *known, const char *name, size_t size) {
  return known && strlen(known) == size && memcmp(known, name, size) == 0;
}

static const struct cli_option *find_option(const struct parser *parser, const char *name,
                                            size_t size) {
  for (size_t i = 0; i < parser->options.count; i++) {
    const struct cli_option *option = parser->options.items[i];
    if (is_spelled(option->name, name, size) || is_spelled(option->alias, name, size))
      return option;
  }
  return NULL;
}

static bool needs_value(const struct cli_option *option) {
  return option->value && !option->value_optional && option->kind != OPTION_REFUSED;
}

static void add_letter(struct parser *parser, const struct cli_option *option, const char *name) {
  if (!name || strlen(name) != 1 || option->kind == OPTION_REFUSED)
    return;
  vec_push(&parser->letters, *name);
  if (needs_value(option))
    vec_push(&parser->letters, ':');
}

static void add_group(struct parser *parser, const struct option_group *group) {
  for (const struct cli_option *option = group->options; option < group->options + group->count;
       option++) {
    vec_push(&parser->options, option);
    add_letter(parser, option, option->name);
    add_letter(parser, option, option->alias);
  }
}

static const char *without_dashes(const char *word) {
  return word + MIN(strspn(word, "-"), 2);
}

static struct error *unknown_option(const struct parser *parser, const char *word) {
  const char *name = without_dashes(word);
  struct suggestion suggestion = {.typed = name, .typed_size = strcspn(name, "=")};
  for (size_t i = 0; i < parser->options.count; i++) {
    if (parser->options.items[i]->kind != OPTION_REFUSED) {
      suggestion_offer(&suggestion, parser->options.items[i]->name);
      suggestion_offer(&suggestion, parser->options.items[i]->alias);
    }
  }
  struct error *err = error_create("unknown option '%.*s'", (int)strcspn(word, "="), word);
  if (suggestion.best)
    return error_advise(err, "did you mean '%s%s'?", dashes_for(suggestion.best), suggestion.best);
  return error_advise(err, "see 'profconv %s --help'", parser->command->name);
}

/* Tells the rest of a mistyped long option, as in -ouput, from a value, as in -j2 or -oa.prof. */
static bool could_be_part_of_a_name(const char *text) {
  if (!isalpha((unsigned char)*text))
    return false;
  while (isalpha((unsigned char)*text) || *text == '-')
    text++;
  return !*text || *text == '=';
}

static bool group_has(const struct option_group *group, const struct cli_option *option) {
  for (size_t i = 0; i < group->count; i++)
    if (option == &group->options[i])
      return true;
  return false;
}

const struct cli_option *cli_first_given(const struct cli_settings *settings,
                                         const struct option_group *group) {
  for (size_t i = 0; i < settings->given.count; i++)
    if (group_has(group, settings->given.items[i]))
      return settings->given.items[i];
  return NULL;
}

static struct error *apply(const struct parser *parser, const struct cli_option *option,
                           const char *value) {
  if (group_has(&general_options, option))
    answer_and_exit(parser->command, option);
  vec_push(&parser->settings->given, option);
  return error_wrap(store(option, (char *)parser->settings + option->offset, value), "%s%s",
                    dashes_for(option->name), option->name);
}

/* Takes one option or operand, and sets `done` if there is none. getopt would accept abbreviations,
 * which could turn one of LLVM's options into one of ours, so it is shown only the long option that
 * the next word spells in full. */
static struct error *parse_next(const struct parser *parser, int argc, char **argv, bool *done) {
  enum { OPERAND = 1, LONG_OPTION = UCHAR_MAX + 1 };
  const char *word = MAX(optind, 1) < argc ? argv[MAX(optind, 1)] : "";
  const char *name = without_dashes(word);
  size_t name_size = strcspn(name, "=");
  const struct cli_option *option = find_option(parser, name, name_size);
  struct option long_options[2] = {0};
  if (option)
    long_options[0] = (struct option){arena_copy(&parser->settings->arena, name, name_size),
                                      needs_value(option) ? required_argument : optional_argument,
                                      NULL, LONG_OPTION};

  int found = getopt_long_only(argc, argv, parser->letters.items, long_options, NULL);
  *done = found == -1;
  if (*done)
    return NULL;
  if (found == OPERAND) {
    vec_push(&parser->settings->operands, optarg);
    return NULL;
  }
  if (found == ':')
    return error_create("%s needs a value after it", word);
  if (found != LONG_OPTION) {
    bool attached = optarg && optarg != argv[optind - 1];
    option = find_option(parser, &(char){(char)found}, 1);
    if (attached && could_be_part_of_a_name(optarg))
      option = NULL;
  }
  return option ? apply(parser, option, optarg) : unknown_option(parser, word);
}

struct error *cli_parse(const struct command *command, int argc, char **argv,
                        struct cli_settings *settings) {
  *settings = (struct cli_settings){.search = {.job = &settings->job, .arena = &settings->arena}};
  job_init(&settings->job);
  settings->job.reporter = terminal_init(&settings->terminal);

  struct parser parser = {.command = command, .settings = settings};
  /* Operands come in their order, and getopt prints nothing. */
  vec_push(&parser.letters, '-');
  vec_push(&parser.letters, ':');
  for (const struct option_group *const *group = command->groups; *group; group++)
    add_group(&parser, *group);
  add_group(&parser, &general_options);
  vec_push(&parser.letters, '\0');

  struct error *err = NULL;
  optind = 0;
  for (bool done = false; !err && !done;)
    err = parse_next(&parser, argc, argv, &done);
  for (int i = optind; !err && i < argc; i++) /* Those after "--". */
    vec_push(&settings->operands, argv[i]);
  vec_deinit(&parser.options);
  vec_deinit(&parser.letters);
  return err;
}

void cli_settings_deinit(struct cli_settings *settings) {
  terminal_clear(&settings->terminal);
  job_deinit(&settings->job);
  vec_deinit(&settings->operands);
  vec_deinit(&settings->weighted_inputs);
  vec_deinit(&settings->input_lists);
  vec_deinit(&settings->given);
  input_search_deinit(&settings->search);
  arena_deinit(&settings->arena);
}
