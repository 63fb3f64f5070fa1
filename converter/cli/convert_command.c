/* profconv convert, which is also profconv merge. */
#include "converter/cli/command.h"
#include "converter/cli/refused_options.h"
#include "converter/cli/stats_text.h"
#include "converter/file_content.h"
#include "converter/publish.h"
#include "formats/base/output.h"

#include <inttypes.h>
#include <unistd.h>

struct convert_settings {
  struct cli_settings common;
  bool text, binary, extbinary, instr, sample; /* How llvm-profdata chooses a format. */
  struct side_outputs sides;
  bool verbose, list_inputs;
};

#define AT(field) offsetof(struct convert_settings, field)
#define IN_JOB(field) AT(common.job.field)

static const char *const format_names[] = {
    [OUTPUT_DEFAULT] = "",
    [OUTPUT_INDEXED] = "indexed",
    [OUTPUT_YAML] = "yaml",
    [OUTPUT_SAMPLE] = "sample",
    [OUTPUT_SAMPLE_TEXT] = "sample-text",
    [OUTPUT_PPROF] = "pprof",
    [OUTPUT_FOLDED] = "folded",
    [OUTPUT_HTML] = "html",
    NULL,
};

/* By version number. Section 1 was never in a release. */
static const char *const section_names[] = {"0", "", "2", "3", "4", NULL};

static const struct cli_option output_table[] = {
    {.name = "output",
     .alias = "o",
     .value = "FILE",
     .help = "Write to FILE, compressed if it ends in .zst; - is standard output",
     .kind = OPTION_TEXT,
     .offset = IN_JOB(output_path)},
    {.name = "output-dir",
     .value = "DIR",
     .help = "Instead, convert each input to a file of its own in DIR",
     .kind = OPTION_TEXT,
     .offset = IN_JOB(output_dir)},
    {.name = "format",
     .value = "FORMAT",
     .help = "For the compiler: indexed (the default for heap profiles) or yaml; sample (the "
             "default for perf.data) or sample-text. For people: pprof, folded or html",
     .kind = OPTION_CHOICE,
     .offset = IN_JOB(format),
     .choices = format_names},
    {.name = "clang-version",
     .value = "N",
     .help = "Write the versions that clang N reads, from 17 to 23; the default suits 19 and later",
     .kind = OPTION_UNSIGNED,
     .offset = IN_JOB(clang_release)},
};

static const struct cli_option heap_table[] = {
    {.name = "memprof-version",
     .value = "N",
     .help =
         "The version of the MemProf section: 0, 2, 3 or 4; by default 3, unless the inputs need 4",
     .kind = OPTION_CHOICE,
     .offset = IN_JOB(section_version),
     .choices = section_names},
    {.name = "memprof-full-schema",
     .help = "Keep every field of an allocation, not only the four that clang reads",
     .offset = IN_JOB(full_schema)},
    {.name = "write-prev-version",
     .help = "Write container version 11",
     .offset = IN_JOB(previous_container)},
    {.name = "memprof-random-hotness",
     .help = "For testing a compiler: make each context cold or not at random",
     .offset = IN_JOB(random_hotness)},
    {.name = "memprof-random-hotness-seed",
     .value = "N",
     .help = "The seed for that; the default, 0, picks one",
     .kind = OPTION_UNSIGNED,
     .offset = IN_JOB(random_hotness_seed)},
};

static const struct cli_option llvm_format_table[] = {
    {.name = "text",
     .help = "--format=yaml, or with --sample, --format=sample-text",
     .offset = AT(text)},
    {.name = "binary", .help = "--format=indexed", .offset = AT(binary)},
    {.name = "extbinary", .help = "The default format, indexed or sample", .offset = AT(extbinary)},
    {.name = "instr", .help = "The inputs are heap profiles", .offset = AT(instr)},
    {.name = "sample", .help = "The inputs are perf.data recordings", .offset = AT(sample)},
};

static const struct cli_option account_table[] = {
    {.name = "depfile",
     .value = "FILE",
     .help = "List what the result depends on in FILE, for Make or Ninja",
     .kind = OPTION_TEXT,
     .offset = AT(sides.depfile_path)},
    {.name = "depfile-target",
     .value = "NAME",
     .help = "The target that the depfile names, if it is not the output",
     .kind = OPTION_TEXT,
     .offset = AT(sides.depfile_target)},
    {.name = "stats",
     .value = "FILE",
     .help = "Write what was read, kept and dropped to FILE, as JSON",
     .kind = OPTION_TEXT,
     .offset = AT(sides.stats_path)},
    {.name = "verbose",
     .alias = "v",
     .help = "Print the same on standard error, for people",
     .offset = AT(verbose)},
    {.name = "dump-input-file-list",
     .help = "Only print the inputs and their weights",
     .offset = AT(list_inputs)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_table);
static const struct option_group heap_options =
    OPTION_GROUP("Heap profiles for the compiler", heap_table);
static const struct option_group llvm_format_options =
    OPTION_GROUP("llvm-profdata's names for formats", llvm_format_table);
static const struct option_group account_options =
    OPTION_GROUP("Builds and batches", account_table);

/* The format that llvm-profdata's flags stand for. */
static struct error *llvm_format(const struct convert_settings *settings,
                                 enum output_format *format) {
  if (settings->instr && settings->sample)
    return error_create("--instr and --sample contradict each other; give one");
  if (settings->text + settings->binary + settings->extbinary > 1)
    return error_create("--text, --binary and --extbinary contradict each other; give one");
  if (settings->sample && settings->binary)
    return error_create("--binary: sample profiles are not written in that encoding; clang reads "
                        "--extbinary, the default");
  if (settings->sample)
    *format = settings->text ? OUTPUT_SAMPLE_TEXT : OUTPUT_SAMPLE;
  else if (settings->text)
    *format = OUTPUT_YAML;
  else if (settings->instr || settings->binary)
    *format = OUTPUT_INDEXED;
  return NULL;
}

static bool is_text(enum output_format format) {
  return format == OUTPUT_YAML || format == OUTPUT_SAMPLE_TEXT || format == OUTPUT_FOLDED ||
         format == OUTPUT_HTML;
}

static struct error *choose_format(struct convert_settings *settings) {
  enum output_format *format = &settings->common.job.format;
  if (*format == OUTPUT_DEFAULT)
    return llvm_format(settings, format);
  if (settings->text || settings->binary || settings->extbinary || settings->instr ||
      settings->sample)
    return error_create("--format stands for --text, --binary, --extbinary, --instr and --sample; "
                        "give either it or those");
  return NULL;
}

static struct error *choose_output(struct job *job) {
  if (job->output_path && job->output_dir)
    return error_create("--output and --output-dir contradict each other; give one");
  if (!job->output_path && !job->output_dir) {
    if (!is_text(job->format))
      return error_create("there is no output; name a file with -o, or a folder with --output-dir");
    job->output_path = "-";
  }
  bool to_stdout = job->output_path && strcmp(job->output_path, "-") == 0;
  if (to_stdout && !is_text(job->format) && isatty(STDOUT_FILENO))
    return error_create("standard output is a terminal, and this format is not text; redirect it, "
                        "or name a file with -o");
  return NULL;
}

static bool is_view(enum output_format format) {
  return format == OUTPUT_PPROF || format == OUTPUT_FOLDED || format == OUTPUT_HTML;
}

/* What the job reads, as far as its format or its first input tells. */
static enum file_content kind_of_input(const struct job *job) {
  if (job->format == OUTPUT_DEFAULT || is_view(job->format))
    return file_content_of(job->inputs.items[0].path);
  bool is_heap = job->format == OUTPUT_INDEXED || job->format == OUTPUT_YAML;
  return is_heap ? CONTENT_HEAP_PROFILE : CONTENT_RECORDING;
}

static struct error *only_for(const struct cli_option *option, const char *purpose) {
  return error_create("--%s: this option is only for %s; leave it out", option->name, purpose);
}

/* An option that would have no effect is a mistake, and the user should hear of it. */
static struct error *refuse_unused_options(const struct cli_settings *settings) {
  const struct job *job = &settings->job;
  const struct cli_option *view = cli_first_given(settings, &view_options);
  const struct cli_option *heap = cli_first_given(settings, &heap_options);
  const struct cli_option *threshold = cli_first_given(settings, &threshold_options);
  const struct cli_option *perf = cli_first_given(settings, &perf_options);
  if (view && !is_view(job->format))
    return only_for(view, "--format=pprof, folded or html");
  if (job->view.look_past && job->format != OUTPUT_HTML)
    return error_create(
        "--look-past: this option is only for --format=html, whose table has sites; leave it out");
  if (heap && is_view(job->format))
    return only_for(heap, "--format=indexed or yaml");
  if (perf && content_is_heap_profile(kind_of_input(job)))
    return only_for(perf, "perf.data recordings");
  if ((heap || threshold) && kind_of_input(job) == CONTENT_RECORDING)
    return only_for(heap ? heap : threshold, "heap profiles");
  return NULL;
}

static struct error *list_inputs(const struct job *job) {
  struct output out;
  struct error *err = output_open(&out, "-");
  if (err)
    return err;
  for (size_t i = 0; i < job->inputs.count; i++)
    output_printf(&out, "%" PRIu32 ",%s\n", job->inputs.items[i].weight, job->inputs.items[i].path);
  return output_commit(&out);
}

static void print_outcome(void *context, const struct session *session) {
  struct convert_settings *settings = context;
  terminal_clear(&settings->common.terminal);
  if (settings->verbose)
    stats_print_details(stderr, session);
  if (settings->verbose || settings->common.terminal.interactive)
    stats_print_summary(stderr, session);
}

static struct error *run_with(struct convert_settings *settings) {
  struct cli_settings *common = &settings->common;
  struct error *err = choose_format(settings);
  if (!err && !settings->list_inputs)
    err = choose_output(&common->job);
  if (!err && !settings->list_inputs)
    err = publish_check(&common->search, &settings->sides);
  if (!err)
    err = cli_gather_inputs(common);
  if (!err)
    err = refuse_unused_options(common);
  if (err)
    return err;
  if (settings->list_inputs)
    return list_inputs(&common->job);
  for (size_t i = 0; i < cli_response_files()->count; i++)
    vec_push(&common->search.consulted, cli_response_files()->items[i]);
  return publish(&common->search, &settings->sides, print_outcome, settings);
}

static struct error *run(int argc, char **argv) {
  struct convert_settings settings = {0};
  struct error *err = cli_parse(&convert_command, argc, argv, &settings.common);
  if (!err)
    err = run_with(&settings);
  cli_settings_deinit(&settings.common);
  return err;
}

const struct command convert_command = {
    .name = "convert",
    .alias = "merge",
    .operands = "[OPTION...] PROFILE... -o FILE",
    .summary = "Merge profiles into one for the compiler, or for a viewer",
    .description =
        "Reads raw or indexed MemProf profiles and their YAML, or perf.data recordings, and writes "
        "one profile. Inputs are recognized by their content and may be compressed with zstd. A "
        "folder stands for the profiles under it, and - for standard input.\n\n"
        "Raw profiles need the binaries that wrote them, with debug info. They are matched by "
        "build id.",
    .examples = "# A program and its library, for clang's -fmemory-profile-use\n"
                "profconv convert memprof.profraw.* -o app.profdata \\\n"
                "    --profiled-binary app --profiled-binary libstore.so\n"
                "# Fold tonight's runs into yesterday's profile, past the broken ones\n"
                "profconv merge app.profdata runs/ -o app.profdata \\\n"
                "    --binary-dir build --failure-mode=all --stats=stats.json\n"
                "# A CPU profile, for clang's -fprofile-sample-use\n"
                "profconv convert perf.data --profiled-binary app -o app.afdo\n"
                "# A page to look at\n"
                "profconv convert runs/ --binary-dir build --format=html -o heap.html\n",
    .groups =
        (const struct option_group *const[]){&input_options, &binary_options, &debug_options,
                                             &output_options, &heap_options, &llvm_format_options,
                                             &account_options, &threshold_options, &perf_options,
                                             &view_options, &refused_merge_options, NULL},
    .run = run,
};
