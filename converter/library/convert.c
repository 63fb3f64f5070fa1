/* profconv_convert: fills in the job that the command line would. */
#include "converter/library/boundary.h"

#include "converter/publish.h"
#include "formats/base/parallel.h"

static const enum output_format formats[] = {
    [PROFCONV_FORMAT_DEFAULT] = OUTPUT_DEFAULT,
    [PROFCONV_FORMAT_INDEXED] = OUTPUT_INDEXED,
    [PROFCONV_FORMAT_YAML] = OUTPUT_YAML,
    [PROFCONV_FORMAT_SAMPLE] = OUTPUT_SAMPLE,
    [PROFCONV_FORMAT_SAMPLE_TEXT] = OUTPUT_SAMPLE_TEXT,
    [PROFCONV_FORMAT_PPROF] = OUTPUT_PPROF,
    [PROFCONV_FORMAT_FOLDED] = OUTPUT_FOLDED,
    [PROFCONV_FORMAT_HTML] = OUTPUT_HTML,
};

static struct error *check_options(const struct profconv_convert_options *options) {
  if (!options->output == !options->output_dir)
    return error_create("set either `output` or `output_dir`");
  if ((unsigned)options->format >= COUNT_OF(formats))
    return error_create("`format` is %u, which is not a profconv_format",
                        (unsigned)options->format);
  if (options->memprof_version == 1 || options->memprof_version > 4)
    return error_create("`memprof_version` is %u; choose 2, 3 or 4", options->memprof_version);
  return NULL;
}

static void fill_job(const struct profconv_convert_options *options, struct arena *arena,
                     struct job *job) {
  job->output_path = options->output;
  job->output_dir = options->output_dir;
  strings_copy(arena, options->binaries, &job->binaries);
  strings_copy(arena, options->binary_dirs, &job->binary_dirs);
  strings_copy(arena, options->debug_dirs, &job->debug_search.directories);
  strings_copy(arena, options->runtime_files, &job->runtime_files);
  job->debug_search.dwp_path = options->dwp;
  job->debug_search.use_debuginfod = options->use_debuginfod;
  job->samples.event = options->event;
  job->format = formats[options->format];
  job->clang_release = options->clang_version;
  if (options->memprof_version)
    job->section_version = (int)options->memprof_version;
  job->threads = options->threads;
  job->full_schema = options->full_schema;
  job->failure_mode = options->skip_bad_inputs ? FAIL_IF_ALL : FAIL_IF_ANY;
  job->reporter = (struct reporter){.warn = options->warn, .context = options->warn_context};
}

static struct error *add_inputs(const struct profconv_convert_options *options,
                                struct input_search *search) {
  for (size_t i = 0; options->inputs && options->inputs[i]; i++) {
    uint32_t weight = options->weights ? options->weights[i] : 1;
    if (weight == 0)
      return error_create("%s: its weight is 0; give 1 or more", options->inputs[i]);
    struct error *err = input_search_add(search, options->inputs[i], weight);
    if (err)
      return err;
  }
  return search->job->inputs.count ? NULL : error_create("`inputs` names no profile");
}

static struct error *run(const struct profconv_convert_options *options) {
  struct job job;
  job_init(&job);
  struct arena arena = {0};
  fill_job(options, &arena, &job);
  struct input_search search = {.job = &job, .arena = &arena};
  struct side_outputs sides = {.stats_path = options->stats};

  struct parallel_team *team = parallel_team_create();
  struct error *err = publish_check(&search, &sides);
  if (!err)
    err = add_inputs(options, &search);
  if (!err)
    err = publish(&search, &sides, NULL, NULL);
  parallel_team_destroy(team);
  input_search_deinit(&search);
  job_deinit(&job);
  arena_deinit(&arena);
  return err;
}

struct profconv_error *profconv_convert(const struct profconv_convert_options *options) {
  struct profconv_convert_options known;
  struct error *err = options_copy(options, &known, sizeof known);
  if (!err)
    err = check_options(&known);
  return public_error(err ? err : run(&known));
}
