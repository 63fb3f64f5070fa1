/* ELF files with their symbols and DWARF. An input that has a package index also serves as its own
 * .dwp file. */
#include "symbolize/symbolizer.h"
#include "unittests/fuzz/target.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ADDRS_PER_SECTION = 96, MAX_ADDRS = 512 };

static volatile size_t sink;

static void touch(const char *text) {
  sink = text ? strlen(text) : 0;
}

static void check_chain(struct frame_chain chain) {
  if (chain.count > MAX_INLINE_DEPTH || (chain.status == CHAIN_FOUND && !chain.count))
    abort();
  for (uint32_t i = 0; i < chain.count; i++) {
    if (chain.status == CHAIN_FOUND && !chain.frames[i].name)
      abort();
    touch(chain.frames[i].name);
    touch(chain.frames[i].file);
    touch(chain.frames[i].start_file);
  }
}

static size_t pick_addresses(const struct object *object, uint64_t *addrs) {
  size_t count = 0;
  size_t section_count;
  const struct object_section *sections = object_sections(object, &section_count);
  for (size_t i = 0; i < section_count; i++) {
    uint64_t step = (sections[i].size / ADDRS_PER_SECTION) + 1;
    for (size_t j = 0; sections[i].elf_addr && j < ADDRS_PER_SECTION && count < MAX_ADDRS; j++)
      addrs[count++] = sections[i].elf_addr + (j * step);
  }
  return count;
}

static void symbolize(const struct object *object, const struct symbolizer_options *options) {
  struct symbolizer *symbolizer = NULL;
  uint64_t addrs[MAX_ADDRS];
  struct frame_chain chains[MAX_ADDRS];
  size_t count = pick_addresses(object, addrs);
  struct error *err = symbolizer_create(object, options, &symbolizer);
  if (!err)
    err = symbolizer_resolve(symbolizer, addrs, count / 2, chains);
  if (!err)
    err = symbolizer_resolve(symbolizer, addrs, count, chains);
  for (size_t i = 0; !err && i < count; i++)
    check_chain(chains[i]);

  const struct source_function *functions = NULL;
  if (!err)
    err = symbolizer_list_functions(symbolizer, NULL, 0, &functions, &count);
  for (size_t i = 0; !err && i < count; i++) {
    touch(functions[i].name);
    touch(functions[i].file);
  }
  error_destroy(err);
  symbolizer_destroy(symbolizer);
}

static void inspect(const struct object *object) {
  sink = object_is_program(object);
  sink = object_needs(object, object);
  uint64_t elf_addr;
  if (object_addr_of_offset(object, 0x200, &elf_addr)) {
    struct bytes code = object_code_at(object, elf_addr);
    sink = code.size ? code.data[code.size - 1] : 0;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct object *object = NULL;
  error_destroy(object_from_bytes("input", (struct bytes){data, size}, &object));
  if (!object)
    return 0;
  inspect(object);

  int package = object_find_section(object, ".debug_cu_index") ? memfd_create("package", 0) : -1;
  char *package_path = package < 0 ? NULL : memory_printf("/proc/self/fd/%d", package);
  if (package >= 0 && write(package, data, size) != (ssize_t)size)
    abort();
  struct debug_search search = {.dwp_path = package_path};
  symbolize(object, &(struct symbolizer_options){
                        .search = &search, .threads = 1, .symbols = SYMBOLS_FALLBACK});
  symbolize(object, &(struct symbolizer_options){.search = &search,
                                                 .threads = 1,
                                                 .symbols = SYMBOLS_OVERRIDE,
                                                 .full_paths = true,
                                                 .keep_units = true,
                                                 .start_files = true});
  if (package >= 0)
    close(package);
  free(package_path);
  object_close(object);
  return 0;
}
