#include "unittests/fuzz/heap_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {

  fuzz_heap_reader(read_as_indexed, data, size);
  return 0;
}
