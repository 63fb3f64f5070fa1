/* profconv symbolize. */
#include "converter/cli/command.h"
#include "converter/cli/symbolize_modules.h"
#include "converter/cli/symbolize_print.h"
#include "formats/base/lines.h"
#include "formats/base/parallel.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* A batch is whatever input is ready, up to this much. No line may be longer. */
enum { BATCH_SIZE = 1 << 20 };

struct symbolize_settings {
  struct cli_settings common;
  struct address_source source;
  struct print_options print;
  bool relative_names;
  const char *ignored;
};

#define AT(member) offsetof(struct symbolize_settings, member)

static const char *const function_choices[] = {"linkage", "short", "none", NULL};
static const char *const style_choices[] = {"LLVM", "GNU", "JSON", NULL};

static struct error *apply_functions(void *target, const char *value) {
  return cli_parse_choice(function_choices, value ? value : "linkage", target);
}

static struct error *apply_false(void *target, const char *value) {
  (void)value;
  *(bool *)target = false;
  return NULL;
}

static struct error *apply_offset(void *target, const char *value) {
  return request_parse_number(value, target) ? NULL : error_create("'%s' is not a number", value);
}

static struct error *apply_pid(void *target, const char *value) {
  struct error *err = cli_parse_unsigned(value, target);
  return err || *(unsigned *)target ? err : error_create("there is no process 0");
}

static const struct cli_option source_table[] = {
    {.name = "obj",
     .alias = "e",
     .value = "FILE",
     .help = "The addresses are in FILE; without this, each follows the name of its file",
     .kind = OPTION_TEXT,
     .offset = AT(source.object_path)},
    {.name = "exe",
     .value = "FILE",
     .help = "The same as --obj",
     .kind = OPTION_TEXT,
     .offset = AT(source.object_path)},
    {.name = "maps",
     .value = "FILE",
     .help = "They are runtime addresses, and FILE is a copy of the process's /proc/PID/maps",
     .kind = OPTION_TEXT,
     .offset = AT(source.maps_path)},
    {.name = "pid",
     .value = "PID",
     .help = "They are runtime addresses in this running process",
     .kind = OPTION_CALL,
     .offset = AT(source.pid),
     .apply = apply_pid},
    {.name = "symfs",
     .value = "DIR",
     .help = "Look for the mapped files under DIR",
     .kind = OPTION_TEXT,
     .offset = AT(source.symfs)},
    {.name = "return-addresses",
     .help = "They come from a stack, so look up the call just before each",
     .offset = AT(source.return_addresses)},
    {.name = "adjust-vma",
     .value = "OFFSET",
     .help = "Subtract OFFSET from each",
     .kind = OPTION_CALL,
     .offset = AT(source.adjust_vma),
     .apply = apply_offset},
    {.name = "num-threads",
     .alias = "j",
     .value = "N",
     .help = "Use N threads (one for each core)",
     .kind = OPTION_UNSIGNED,
     .offset = AT(common.job.threads)},
};

static const struct cli_option print_table[] = {
    {.name = "output-style",
     .value = "STYLE",
     .help = "LLVM (the default), GNU as addr2line prints, or JSON",
     .kind = OPTION_CHOICE,
     .offset = AT(print.style),
     .choices = style_choices},
    {.name = "functions",
     .alias = "f",
     .value = "KIND",
     .value_optional = true,
     .help = "Which names to print: linkage (the default), short or none",
     .kind = OPTION_CALL,
     .offset = AT(print.functions),
     .choices = function_choices,
     .apply = apply_functions},
    {.name = "demangle", .alias = "C", .help = "Demangle names (on)", .offset = AT(print.demangle)},
    {.name = "no-demangle",
     .help = "Print names as the linker knows them",
     .kind = OPTION_CALL,
     .offset = AT(print.demangle),
     .apply = apply_false},
    {.name = "inlines",
     .alias = "i",
     .help = "Print a frame for each inlined call (on)",
     .offset = AT(print.inlines)},
    {.name = "inlining", .help = "The same as --inlines", .offset = AT(print.inlines)},
    {.name = "no-inlines",
     .help = "Print one frame for each address",
     .kind = OPTION_CALL,
     .offset = AT(print.inlines),
     .apply = apply_false},
    {.name = "addresses",
     .alias = "a",
     .help = "Print each address before its frames",
     .offset = AT(print.addresses)},
    {.name = "print-address", .help = "The same as --addresses", .offset = AT(print.addresses)},
    {.name = "pretty-print",
     .alias = "p",
     .help = "Print each frame on one line, or indent JSON",
     .offset = AT(print.pretty)},
    {.name = "basenames",
     .alias = "s",
     .help = "Leave the folders out of file names",
     .offset = AT(print.basenames)},
    {.name = "relativenames",
     .help = "Leave the folder of the compilation out of file names",
     .offset = AT(relative_names)},
    {.name = "verbose",
     .help = "Also print where each function starts, and discriminators",
     .offset = AT(print.verbose)},
};

static const struct cli_option llvm_table[] = {
    {.name = "no-debuginfod",
     .help = "Ask no server for debug info (the default)",
     .kind = OPTION_CALL,
     .offset = AT(common.job.debug_search.use_debuginfod),
     .apply = apply_false},
    {.name = "default-arch",
     .value = "NAME",
     .help = "No effect, since an ELF file has one architecture",
     .kind = OPTION_TEXT,
     .offset = AT(ignored)},
    {.name = "cache-size",
     .value = "BYTES",
     .help = "No effect",
     .kind = OPTION_TEXT,
     .offset = AT(ignored)},
    {.name = "color", .kind = OPTION_REFUSED, .help = "not supported, since it is for markup"},
    {.name = "fallback-debug-path", .kind = OPTION_REFUSED, .help = "use --debug-file-directory"},
    {.name = "relative-address",
     .kind = OPTION_REFUSED,
     .help = "not needed for ELF files; leave it out"},
    {.name = "no-untag-addresses",
     .kind = OPTION_REFUSED,
     .help = "addresses are never untagged; leave it out"},
    {.name = "build-id", .kind = OPTION_REFUSED, .help = "not supported; name the file with --obj"},
    {.name = "filter-markup", .kind = OPTION_REFUSED, .help = "not supported; use llvm-symbolizer"},
    {.name = "print-source-context-lines",
     .kind = OPTION_REFUSED,
     .help = "not supported; use llvm-symbolizer"},
    {.name = "skip-line-zero",
     .kind = OPTION_REFUSED,
     .help = "not supported; use llvm-symbolizer"},
};

static const struct option_group source_options = OPTION_GROUP("Addresses", source_table);
static const struct option_group print_options = OPTION_GROUP("What to print", print_table);
static const struct option_group llvm_options =
    OPTION_GROUP("Other options of llvm-symbolizer", llvm_table);

struct service {
  struct symbolizer_options options;
  bool lines_name_modules;
  struct module_set modules;
  struct printer printer;
  VEC(struct request) requests;
  struct output out;
};

static void add_request(struct service *service, char *line) {
  struct request *request = vec_extend(&service->requests, 1);
  report_error_as_warning(service->options.reporter,
                          request_parse(line, service->lines_name_modules, request));
}

static struct error *answer_requests(struct service *service) {
  size_t count = service->requests.count;
  service->requests.count = 0;
  struct error *err = module_set_answer(&service->modules, service->requests.items, count);
  if (!err)
    printer_write(&service->printer, &service->out, service->requests.items, count);
  return err;
}

static struct error *serve_operands(struct service *service, struct cli_settings *settings) {
  service->printer.as_array = true;
  for (size_t i = 0; i < settings->operands.count; i++)
    add_request(service, arena_string(&settings->arena, settings->operands.items[i]));
  return answer_requests(service);
}

/* Waits for some input, and takes all that is ready. */
static struct error *read_ready(uint8_t *buffer, size_t *size, bool *ended) {
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
  do {
    ssize_t count = read(STDIN_FILENO, buffer + *size, BATCH_SIZE - *size);
    if (count < 0 && errno == EAGAIN)
      poll(&input, 1, -1);
    else if (count < 0 && errno != EINTR)
      return error_from_errno("standard input");
    *size += (size_t)MAX(count, 0);
    *ended = count == 0;
  } while (!*ended && *size < BATCH_SIZE && poll(&input, 1, 0) > 0);
  return NULL;
}

/* Gives how many bytes were whole lines. `text` has room for one byte more. */
static size_t add_lines(struct service *service, uint8_t *text, size_t size, bool ended) {
  const uint8_t *last_newline = memrchr(text, '\n', size);
  if (!ended)
    size = last_newline ? (size_t)(last_newline - text) + 1 : 0;
  struct lines lines = lines_over(text_without_bom((struct bytes){text, size}));
  for (struct bytes line; lines_next(&lines, &line);) {
    char *start = (char *)text + (line.data - text);
    start[line.size] = '\0';
    add_request(service, start);
  }
  return size;
}

static struct error *serve_input(struct service *service) {
  uint8_t *buffer = memory_array(BATCH_SIZE + 1, 1);
  size_t size = 0;
  struct error *err = NULL;
  for (bool ended = false; !err && !ended && output_flush(&service->out);) {
    err = read_ready(buffer, &size, &ended);
    if (err)
      break;
    size_t used = add_lines(service, buffer, size, ended);
    service->options.keep_units = !ended;
    if (!used && size == BATCH_SIZE)
      err = error_create("standard input: a line is longer than the limit of 1 MiB; give one "
                         "address on each line");
    else
      err = answer_requests(service);
    size -= used;
    memmove(buffer, buffer + used, size);
  }
  free(buffer);
  return err;
}

static struct error *check_source(const struct address_source *source) {
  if ((source->object_path != NULL) + (source->maps_path != NULL) + (source->pid != 0) > 1)
    return error_create("--obj, --maps and --pid each say where the addresses are; give only one");
  if (source->symfs && !source->maps_path && !source->pid)
    return error_create("--symfs applies to the paths of mappings; add --maps or --pid");
  return NULL;
}

static struct error *serve(struct symbolize_settings *settings) {
  const struct job *job = &settings->common.job;
  const struct address_source *source = &settings->source;
  const struct print_options *print = &settings->print;
  unsigned threads = parallel_thread_count(job->threads);
  struct service service = {
      .options = {.search = &job->debug_search,
                  .reporter = &job->reporter,
                  .threads = threads,
                  .symbols =
                      print->functions == FUNCTIONS_LINKAGE ? SYMBOLS_OVERRIDE : SYMBOLS_NEVER,
                  .full_paths = !print->basenames,
                  .relative_paths = settings->relative_names,
                  .short_names = print->functions == FUNCTIONS_SHORT,
                  .start_files = print->verbose || print->style == STYLE_JSON},
      .lines_name_modules = !source->object_path && !source->maps_path && !source->pid,
      .printer = {.options = print, .threads = threads}};
  struct error *err = module_set_init(&service.modules, source, &service.options);
  if (!err)
    err = output_open(&service.out, "-");
  if (!err)
    err = output_finish(&service.out, settings->common.operands.count
                                          ? serve_operands(&service, &settings->common)
                                          : serve_input(&service));
  printer_deinit(&service.printer);
  module_set_deinit(&service.modules);
  vec_deinit(&service.requests);
  return err;
}

static struct error *run(int argc, char **argv) {
  struct symbolize_settings settings = {.print = {.demangle = true, .inlines = true}};
  struct error *err = cli_parse(&symbolize_command, argc, argv, &settings.common);
  if (!err)
    err = check_source(&settings.source);
  if (!err)
    err = serve(&settings);
  cli_settings_deinit(&settings.common);
  return err;
}

const struct command symbolize_command = {
    .name = "symbolize",
    .operands = "[OPTION...] [ADDRESS...]",
    .summary = "Turn code addresses into functions, files and lines",
    .description =
        "Stands in for llvm-symbolizer and addr2line, and prints what the former does. The "
        "addresses are the arguments, or else the lines of standard input, each of which is "
        "answered as soon as it arrives. Hexadecimal needs its 0x. A symbol's name, with or "
        "without +OFFSET, may stand for an address.\n\n"
        "Without --obj, --maps or --pid, each address follows the name of its file, which needs "
        "quotes if it has spaces.",
    .examples = "# One address, a line for each frame\n"
                "profconv symbolize -p -e app 0x4011a6\n"
                "# Many, in several files\n"
                "printf 'app 0x4011a6\\nlibz.so 0x2c40\\n' | profconv symbolize\n"
                "# A stack of a process that has ended\n"
                "profconv symbolize --maps saved.maps --return-addresses < stack.txt\n",
    .groups = (const struct option_group *const[]){&source_options, &print_options, &debug_options,
                                                   &llvm_options, NULL},
    .run = run,
};
