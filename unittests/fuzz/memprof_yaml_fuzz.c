#include "unittests/fuzz/heap_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  (void)memprof_yaml_recognize((struct bytes){data, size});
  fuzz_heap_reader(read_as_yaml, data, size);
  return 0;
}
