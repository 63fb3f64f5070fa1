/* profconv.1, from the tables of commands and options. */
#include "converter/cli/help.h"

/* Writes `text` and ends its line. `blank_line` is the request that an empty line becomes. */
static void write_escaped(struct output *out, const char *text, const char *blank_line) {
  bool at_start = true;
  for (; *text; text++) {
    if (at_start && *text == '\n')
      output_text(out, blank_line);
    else if (at_start && *text == '.')
      output_text(out, "\\&");
    if (*text == '\\')
      output_text(out, "\\e");
    else if (*text == '-')
      output_text(out, "\\-");
    else if (*text == '\'')
      output_text(out, "\\(aq");
    else
      output_u8(out, (uint8_t)*text);
    at_start = *text == '\n';
  }
  if (!at_start)
    output_u8(out, '\n');
}

static void write_text(struct output *out, const char *text) {
  write_escaped(out, text, ".PP");
}

static void write_usage(struct output *out, const char *name, const struct command *command) {
  output_printf(out, ".B profconv %s\n", name);
  write_text(out, command->operands);
  output_text(out, ".br\n");
}

static void write_command(struct output *out, struct arena *arena, const struct command *command) {
  output_printf(out, ".SH \"profconv %s\"\n", command->name);
  write_text(out, command->description);
  for (const struct listed_option *each = listed_options(arena, command); each->option; each++) {
    if (each->heading == general_options.title)
      break;
    if (each->heading)
      output_printf(out, ".SS \"%s\"\n", each->heading);
    output_text(out, ".TP\n.B\n");
    write_text(out, option_synopsis(arena, each->option));
    write_text(out, option_description(arena, each->option));
  }
  output_text(out, ".SS Examples\n.EX\n");
  write_escaped(out, command->examples, "");
  output_text(out, ".EE\n");
}

void manual_page_write(struct output *out, struct arena *arena) {
  output_text(out, ".TH PROFCONV 1 \"\" \"profconv " PROFCONV_VERSION "\" \"User Commands\"\n"
                   ".nh\n.ad l\n.SH NAME\nprofconv \\- " PROGRAM_SUMMARY "\n.SH SYNOPSIS\n");
  for (const struct command *const *each = cli_commands; *each; each++) {
    write_usage(out, (*each)->name, *each);
    if ((*each)->alias)
      write_usage(out, (*each)->alias, *each);
  }
  output_text(out, ".SH DESCRIPTION\n");
  write_text(out,
             "profconv converts the heap profiles of LLVM's MemProf and the recordings of perf "
             "into profiles for clang, and into reports for people.\n\n"
             "Options take one dash or two, and cannot be abbreviated. @FILE stands for the "
             "arguments in FILE. Every command takes --help and --version.");
  for (const struct command *const *each = cli_commands; *each; each++)
    write_command(out, arena, *each);
  output_text(out, ".SH \"EXIT STATUS\"\n0 on success, and 1 after any error.\n"
                   ".SH \"SEE ALSO\"\n.BR clang (1),\n.BR llvm\\-profdata (1),\n"
                   ".BR llvm\\-symbolizer (1),\n.BR perf\\-record (1)\n");
}
