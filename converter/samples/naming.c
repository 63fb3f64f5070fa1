#include "converter/samples/naming.h"

#include "converter/samples/image_search.h"
#include "formats/base/mapped_file.h"
#include "formats/model/function_guid.h"

#include <unistd.h>

/* A file of symbols that we found. All zeros is none. */
struct symbol_file {
  struct bytes text;
  symbol_list symbols;
};

static void symbol_file_close(struct symbol_file *file) {
  vec_deinit(&file->symbols);
  mapped_file_close(&file->text);
}

typedef size_t symbol_parser(symbol_list *list, struct bytes text);

static struct error *parse_symbols(struct session *session, const char *path, struct bytes text,
                                   symbol_parser *parse, symbol_list *symbols) {
  if (text.size && memchr(text.data, 0, MIN(text.size, (size_t)4)))
    return error_create("%s: not text, or text in UTF-16; save it as UTF-8", path);
  size_t skipped = parse(symbols, text);
  if (skipped)
    report_warning(&session->job->reporter, "%s: skipped %zu malformed line%s", path, skipped,
                   skipped == 1 ? "" : "s");
  session_depend_on(session, path);
  return NULL;
}

/* For a file that we only look for: it need not exist, and whatever is wrong with it is a warning.
 */
static void symbol_file_try(struct symbol_file *file, struct session *session, const char *path,
                            symbol_parser *parse) {
  if (!path || access(path, F_OK) != 0)
    return;
  struct error *err = mapped_file_open(path, &file->text);
  if (!err)
    err = parse_symbols(session, path, file->text, parse, &file->symbols);
  report_error_as_warning(&session->job->reporter, err);
}

struct error *naming_init(struct naming *naming, struct session *session) {
  *naming = (struct naming){0};
  const char *path = session->job->samples.kallsyms;
  if (!path)
    return NULL;
  struct error *err = stream_open(path, &naming->kallsyms_text);
  struct bytes text = err ? (struct bytes){0} : stream_peek_all(naming->kallsyms_text);
  if (err || (err = stream_take_error(naming->kallsyms_text)))
    return error_wrap(err, "%s", path);
  err = parse_symbols(session, path, text, symbol_list_from_kallsyms, &naming->kallsyms);
  if (!err && !naming->kallsyms.count)
    return error_create("%s: no line has an address, a type and a name; copy /proc/kallsyms as "
                        "root, since other users may see only zeros",
                        path);
  return err;
}

void naming_deinit(struct naming *naming) {
  vec_deinit(&naming->kallsyms);
  stream_close(naming->kallsyms_text);
}

/* The work on one recording. */
struct locator {
  const struct naming *naming;
  struct replay *replay;
  struct session *session;
  uint32_t *locations;
  const symbol_list *kernel_symbols; /* Null until they are needed. */
  struct symbol_file own_kallsyms;
  uint64_t kernel_shift; /* From a runtime address to one in `kernel_symbols`. */
};

/* The sites of one image, by their numbers in `tag`. */
typedef VEC(struct symbol_query) query_list;

static const symbol_list *embedded_symbols(const struct locator *locator, const char *path) {
  const struct perf_file *file = perf_recording_find_file(&locator->replay->recording, path);
  return file && file->symbols.count ? &file->symbols : NULL;
}

static const symbol_list *find_kernel_symbols(struct locator *locator, const struct image *kernel) {
  struct images *images = &locator->replay->images;
  const symbol_list *embedded = embedded_symbols(locator, PERF_KERNEL_NAME);
  if (locator->naming->kallsyms.count)
    return &locator->naming->kallsyms;
  if (embedded)
    return embedded;
  if (images->recording->kallsyms.size)
    symbol_list_from_kallsyms(&locator->own_kallsyms.symbols, images->recording->kallsyms);
  else if (kernel)
    symbol_file_try(&locator->own_kallsyms, locator->session,
                    image_search_cache_path(locator->session, image_build_id(images, kernel),
                                            "kallsyms", &images->arena),
                    symbol_list_from_kallsyms);
  return &locator->own_kallsyms.symbols;
}

static void load_kernel_symbols(struct locator *locator) {
  if (locator->kernel_symbols)
    return;
  const struct images *images = &locator->replay->images;
  const struct image *kernel = NULL;
  for (size_t i = 0; i < images->list.count && !kernel; i++)
    kernel = images->list.items[i].kind == IMAGE_KERNEL ? &images->list.items[i] : NULL;
  locator->kernel_symbols = find_kernel_symbols(locator, kernel);
  /* The symbols may be those of another boot, which put the kernel elsewhere. */
  const struct listed_symbol *anchor =
      kernel && kernel->anchor ? symbol_list_find_name(locator->kernel_symbols, kernel->anchor)
                               : NULL;
  locator->kernel_shift = anchor ? anchor->addr - kernel->pgoff : 0;
}

/* Names those of the queries' locations that are still unnamed. `symbols` may be null. */
static void name_from(struct locator *locator, const symbol_list *symbols, uint64_t shift,
                      query_list *queries) {
  if (!symbols)
    return;
  struct code_table *code = &locator->session->code;
  struct images *images = &locator->replay->images;
  for (size_t i = 0; i < queries->count; i++)
    queries->items[i].addr = images->sites.items[queries->items[i].tag].addr + shift;
  symbol_list_resolve(symbols, queries->items, queries->count);
  const struct listed_symbol *symbol = NULL;
  struct frame frame = {0};
  for (const struct symbol_query *query = queries->items; query < queries->items + queries->count;
       query++) {
    uint32_t location = locator->locations[query->tag];
    if (!query->symbol || code->locations.items[location].frame_count)
      continue;
    if (query->symbol != symbol) {
      symbol = query->symbol;
      frame.name = interner_string(
          &code->strings, arena_copy(&images->arena, symbol->name.data, symbol->name.size));
      frame.guid = function_guid(frame.name);
    }
    code->locations.items[location].state = LOCATION_NO_DEBUG_INFO;
    *code_table_new_frames(code, location, 1) = frame;
  }
}

static void name_from_jit_map(struct locator *locator, const struct image *image,
                              query_list *queries) {
  /* ART's own regions have paths, and only simpleperf's tables name them. */
  if (strchr(image->path, '/'))
    return;
  const char *folder = locator->session->job->samples.jit_dir;
  const char *path =
      arena_printf(&locator->replay->images.arena, "%s/%s", folder ? folder : "/tmp", image->path);
  struct symbol_file file = {0};
  symbol_file_try(&file, locator->session, path, symbol_list_add_jit_map);
  name_from(locator, &file.symbols, 0, queries);
  symbol_file_close(&file);
}

static uint32_t module_of(struct locator *locator, const struct image *image,
                          const struct build_id *build_id) {
  struct code_table *code = &locator->session->code;
  uint32_t module = code_table_module(code, build_id, image->path);
  code->modules.items[module].is_program |= image->is_program;
  return module;
}

static void locate_without_binary(struct locator *locator, const struct image *image,
                                  query_list *queries) {
  const struct images *images = &locator->replay->images;
  bool in_kernel = image->kind == IMAGE_KERNEL || image->kind == IMAGE_KERNEL_MODULE;
  if (in_kernel)
    load_kernel_symbols(locator);
  uint32_t module = module_of(locator, image, image_build_id(images, image));
  uint64_t shift = image->kind == IMAGE_KERNEL ? locator->kernel_shift : image->table_shift;
  for (size_t i = 0; i < queries->count; i++) {
    uint32_t site = queries->items[i].tag;
    locator->locations[site] =
        code_table_address(&locator->session->code, module, images->sites.items[site].addr + shift);
  }
  image_search_explain_miss(locator->replay, image);
  const symbol_list *embedded = embedded_symbols(locator, image->path);
  if (image->kind != IMAGE_KERNEL)
    name_from(locator, embedded, shift, queries);
  /* Modules move apart from the kernel, so the symbols of another boot say nothing of them. */
  if (image->kind == IMAGE_KERNEL || (in_kernel && !locator->kernel_shift))
    name_from(locator, locator->kernel_symbols, locator->kernel_shift, queries);
  if (image->kind == IMAGE_JIT && !embedded)
    name_from_jit_map(locator, image, queries);
}

static void locate_in_binary(struct locator *locator, const struct image *image,
                             const query_list *queries) {
  uint32_t module = module_of(locator, image, object_build_id(image->binary->object));
  image_search_accept(locator->replay, image);
  session_bind(locator->session, module, image->binary);
  for (size_t i = 0; i < queries->count; i++) {
    uint32_t site = queries->items[i].tag;
    uint64_t site_addr = locator->replay->images.sites.items[site].addr, elf_addr;
    bool is_code = image_elf_addr(image, site_addr, &elf_addr);
    locator->locations[site] = code_table_address(
        &locator->session->code, is_code ? module : NO_INDEX, is_code ? elf_addr : site_addr);
  }
}

/* simpleperf's table is the better source unless the binary has debug info. */
static bool prefers_binary(struct locator *locator, const struct image *image) {
  if (!image->binary || !embedded_symbols(locator, image->path))
    return image->binary != NULL;
  struct symbolizer *symbolizer;
  struct error *err = session_symbolizer(locator->session, image->binary, &symbolizer);
  if (!err)
    err = symbolizer_require_debug_info(symbolizer);
  image->binary->matched |= err != NULL;
  bool has_debug_info = !err;
  error_destroy(err);
  return has_debug_info;
}

void naming_locate_sites(const struct naming *naming, struct replay *replay, uint32_t *locations) {
  struct locator locator = {
      .naming = naming, .replay = replay, .session = replay->session, .locations = locations};
  const struct images *images = &replay->images;
  query_list *by_image = memory_zeroed(images->list.count, sizeof *by_image);
  for (uint32_t i = 0; i < images->sites.count; i++) {
    const struct site *site = &images->sites.items[i];
    if (locations[i] == NO_INDEX)
      continue;
    if (site->image == NO_INDEX)
      locations[i] = code_table_address(&replay->session->code, NO_INDEX, site->addr);
    else
      vec_push(&by_image[site->image], (struct symbol_query){.tag = i});
  }
  for (size_t i = 0; i < images->list.count; i++) {
    const struct image *image = &images->list.items[i];
    if (by_image[i].count && prefers_binary(&locator, image))
      locate_in_binary(&locator, image, &by_image[i]);
    else if (by_image[i].count)
      locate_without_binary(&locator, image, &by_image[i]);
    vec_deinit(&by_image[i]);
  }
  free(by_image);
  symbol_file_close(&locator.own_kallsyms);
}
