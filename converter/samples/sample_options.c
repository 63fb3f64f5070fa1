#include "converter/samples/sample_options.h"

void sample_options_deinit(struct sample_options *options) {
  vec_deinit(&options->pids);
  vec_deinit(&options->comms);
}
