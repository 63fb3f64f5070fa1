/* Completion scripts for bash and zsh, from the tables of commands and options. */
#include "converter/cli/help.h"

static bool takes(const struct cli_option *option, const char *value) {
  return option->value && strcmp(option->value, value) == 0;
}

static void write_case_label(struct output *out, const struct command *command) {
  output_printf(out, "  %s%s%s)\n", command->name, command->alias ? "|" : "",
                command->alias ? command->alias : "");
}

static void write_bash_value(struct output *out, struct arena *arena,
                             const struct cli_option *option) {
  if (!option->choices && !takes(option, "DIR"))
    return;
  output_printf(out, "    %s%s", dashes_for(option->name), option->name);
  if (option->alias)
    output_printf(out, "|%s%s", dashes_for(option->alias), option->alias);
  if (option->choices)
    output_printf(out, ") words='%s' ;;\n", choices_joined(arena, option->choices, " "));
  else
    output_text(out, ") folders=1 ;;\n");
}

static void write_bash_command(struct output *out, struct arena *arena,
                               const struct command *command) {
  const struct listed_option *options = listed_options(arena, command);
  write_case_label(out, command);
  output_text(out, "    case $option in\n");
  for (const struct listed_option *each = options; each->option; each++)
    write_bash_value(out, arena, each->option);
  output_text(out, "    *) [[ $word == -* ]] && words='");
  for (const struct listed_option *each = options; each->option; each++)
    output_printf(out, " %s%s", dashes_for(each->option->name), each->option->name);
  output_text(out, "' ;;\n    esac ;;\n");
}

void bash_completion_write(struct output *out, struct arena *arena) {
  output_text(out, "# bash completion for profconv, from `profconv help --format=bash`.\n"
                   "_profconv() {\n"
                   "  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}\n"
                   "  local words='' folders=''\n"
                   "  # bash makes three words of --option=value.\n"
                   "  [[ $word == = ]] && word=''\n"
                   "  [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
                   "  case ${COMP_WORDS[1]} in\n");
  for (const struct command *const *each = cli_commands; *each; each++)
    write_bash_command(out, arena, *each);
  output_text(out, "  esac\n  ((COMP_CWORD == 1)) && words='--help --version");
  for (const struct command *const *each = cli_commands; *each; each++)
    output_printf(out, " %s %s", (*each)->name, (*each)->alias ? (*each)->alias : "");
  output_text(out, "'\n"
                   "  COMPREPLY=()\n"
                   "  if [[ $words ]]; then\n"
                   "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                   "  elif [[ $folders ]]; then\n"
                   "    compopt +o default -o dirnames\n"
                   "  fi\n"
                   "}\n"
                   "complete -o default -F _profconv profconv\n");
}

/* For a description inside single quotes. */
static void write_zsh_escaped(struct output *out, const char *text) {
  for (; *text; text++) {
    if (*text == '\'')
      output_text(out, "'\\'"); /* With the quote below, this makes '\''. */
    else if (strchr("[]:\\", *text))
      output_u8(out, '\\');
    output_u8(out, (uint8_t)*text);
  }
}

static void write_zsh_option(struct output *out, struct arena *arena,
                             const struct cli_option *option, const char *name) {
  const char *attachment = name[1] ? "=" : "+";
  if (option->value_optional)
    attachment = "=-";
  output_printf(out, "      '%s%s%s%s[", option->kind == OPTION_LIST ? "*" : "", dashes_for(name),
                name, option->value ? attachment : "");
  write_zsh_escaped(out, option->help);
  output_u8(out, ']');
  if (option->value) {
    output_text(out, option->value_optional ? "::" : ":");
    write_zsh_escaped(out, option->value);
    if (option->choices)
      output_printf(out, ":(%s)", choices_joined(arena, option->choices, " "));
    else if (takes(option, "DIR"))
      output_text(out, ":_files -/");
    else
      output_text(out, takes(option, "FILE") ? ":_files" : ": ");
  }
  output_text(out, "' \\\n");
}

static void write_zsh_command(struct output *out, struct arena *arena,
                              const struct command *command) {
  write_case_label(out, command);
  output_text(out, "    _arguments -S \\\n");
  for (const struct listed_option *each = listed_options(arena, command); each->option; each++) {
    write_zsh_option(out, arena, each->option, each->option->name);
    if (each->option->alias)
      write_zsh_option(out, arena, each->option, each->option->alias);
  }
  output_text(out, "      '*:file:_files' ;;\n");
}

static void write_zsh_name(struct output *out, const char *name, const char *summary) {
  output_printf(out, "    '%s:", name);
  write_zsh_escaped(out, summary);
  output_text(out, "'\n");
}

void zsh_completion_write(struct output *out, struct arena *arena) {
  output_text(out, "#compdef profconv\n"
                   "# From `profconv help --format=zsh`.\n"
                   "if ((CURRENT == 2)); then\n"
                   "  local -a names=(\n");
  for (const struct command *const *each = cli_commands; *each; each++) {
    write_zsh_name(out, (*each)->name, (*each)->summary);
    if ((*each)->alias)
      write_zsh_name(out, (*each)->alias, (*each)->summary);
  }
  output_text(out, "  )\n"
                   "  _describe command names\n"
                   "  return\n"
                   "fi\n"
                   "shift words\n"
                   "((CURRENT--))\n"
                   "case $words[1] in\n");
  for (const struct command *const *each = cli_commands; *each; each++)
    write_zsh_command(out, arena, *each);
  output_text(out, "esac\n");
}
