#include "converter/job.h"

void job_init(struct job *job) {
  *job = (struct job){.section_version = SECTION_UNCHOSEN, .thresholds = HEAP_DEFAULT_THRESHOLDS};
}

void job_deinit(struct job *job) {
  vec_deinit(&job->inputs);
  vec_deinit(&job->binaries);
  vec_deinit(&job->binary_dirs);
  vec_deinit(&job->debug_search.directories);
  vec_deinit(&job->runtime_files);
  sample_options_deinit(&job->samples);
}
