#include "formats/memprof_raw/read.h"
#include "unittests/fuzz/heap_harness.h"

static struct error *accept_dump(void *context, const struct raw_dump *dump) {
  (void)context;
  (void)dump;
  return NULL;
}

/* In place of a symbolizer: a few chains of one or two frames, and some addresses in no module. */
static uint32_t locate(void *code, uint64_t runtime_addr) {
  if (runtime_addr % 7 == 0)
    return code_table_address(code, NO_INDEX, runtime_addr);
  const struct frame frames[] = {{.guid = runtime_addr % 3, .is_inline = true},
                                 {.guid = runtime_addr % 5, .column = runtime_addr & 15}};
  uint32_t first = runtime_addr % 2;
  return code_table_chain(code, frames + first, 2 - first);
}

static struct error *read_as_raw(struct bytes file, struct heap_profile *profile) {
  struct raw_visitor visitor = {.begin_dump = accept_dump,
                                .locate = locate,
                                .end_dump = accept_dump,
                                .context = profile->code};
  struct stream *stream = stream_from_bytes(file);
  struct error *err = raw_read(stream, &visitor, 1, profile);
  stream_close(stream);
  return err;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_heap_reader(read_as_raw, data, size);
  return 0;
}
