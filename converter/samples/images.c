#include "converter/samples/images.h"

#include <inttypes.h>
#include <stdio.h>

enum { FIRST_CACHE_BITS = 10, LAST_CACHE_BITS = 20, CACHE_SLOTS_PER_SITE = 4 };

static void start_cache(struct images *images, unsigned bits) {
  free(images->cache);
  images->cache = memory_zeroed((size_t)1 << bits, sizeof *images->cache);
  images->cache_bits = bits;
}

void images_init(struct images *images, const struct perf_recording *recording) {
  *images = (struct images){.recording = recording};
  start_cache(images, FIRST_CACHE_BITS);
}

void images_deinit(struct images *images) {
  vec_deinit(&images->list);
  vec_deinit(&images->sites);
  interner_deinit(&images->keys);
  interner_deinit(&images->site_keys);
  free(images->cache);
  arena_deinit(&images->arena);
}

const struct build_id *image_build_id(const struct images *images, const struct image *image) {
  const struct perf_file *file =
      image->build_id.size ? NULL : perf_recording_find_file(images->recording, image->path);
  return file ? &file->build_id : &image->build_id;
}

/* Copies the strings of `image` if it is new. */
static uint32_t add_image(struct images *images, struct image image) {
  size_t length = strlen(image.path);
  size_t size = sizeof image.build_id + sizeof image.table_shift + sizeof image.kind + length;
  uint8_t *key = memory_array(size, 1);
  uint8_t *next = mempcpy(key, &image.build_id, sizeof image.build_id);
  next = mempcpy(next, &image.table_shift, sizeof image.table_shift);
  next = mempcpy(next, &image.kind, sizeof image.kind);
  memcpy(next, image.path, length); /* NOLINT(bugprone-not-null-terminated-result) */
  uint32_t number = interner_add(&images->keys, key, size);
  free(key);
  if (number == images->list.count) {
    image.path = (const char *)images->keys.keys.items[number].data + (size - length);
    image.anchor = arena_string(&images->arena, image.anchor);
    vec_push(&images->list, image);
  }
  images->list.items[number].is_program |= image.is_program;
  return number;
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static bool is_anonymous(const char *path) {
  static const char *const starts[] = {"//anon", "[anon",   "/anon_hugepage", "[heap]",
                                       "[stack", "/memfd:", "/dev/zero",      "/SYSV"};
  for (size_t i = 0; i < COUNT_OF(starts); i++) {
    if (starts_with(path, starts[i]))
      return true;
  }
  return !*path;
}

struct jit_map_name {
  char text[sizeof "perf-4294967295.map"];
};

static struct jit_map_name jit_map_name(uint32_t pid) {
  struct jit_map_name name;
  (void)snprintf(name.text, sizeof name.text, "perf-%" PRIu32 ".map", pid);
  return name;
}

static uint32_t add_jit_map(struct images *images, uint32_t pid) {
  struct jit_map_name name = jit_map_name(pid);
  return add_image(images, (struct image){.kind = IMAGE_JIT, .path = name.text});
}

static void describe_kernel_part(const struct perf_mapping *mapping, const struct perf_file *table,
                                 struct image *image) {
  if (starts_with(mapping->path, PERF_KERNEL_NAME)) {
    const char *anchor = mapping->path + strlen(PERF_KERNEL_NAME);
    image->kind = IMAGE_KERNEL;
    image->path = PERF_KERNEL_NAME;
    image->anchor = *anchor && mapping->pgoff ? anchor : NULL;
  } else {
    image->kind = IMAGE_KERNEL_MODULE;
    image->table_shift = table ? table->min_vaddr - table->min_offset - mapping->start : 0;
  }
}

/* The number of the image that a record maps; NO_INDEX if it maps no code. */
static uint32_t image_of_record(struct images *images, const struct perf_record *record,
                                bool is_first) {
  const struct perf_mapping *mapping = &record->mapping;
  const struct perf_file *table = perf_recording_find_file(images->recording, mapping->path);
  if (table && !table->symbols.count)
    table = NULL;
  struct image image = {.path = mapping->path,
                        .build_id = mapping->build_id,
                        .pgoff = mapping->pgoff,
                        .size = mapping->size};
  if (mapping->is_kernel) {
    describe_kernel_part(mapping, table, &image);
    images->has_kernel |= image.kind == IMAGE_KERNEL;
  } else if (mapping->is_art_jit) {
    image.kind = IMAGE_JIT;
  } else if (table && table->kind == PERF_FILE_DEX) {
    image.kind = IMAGE_BYTECODE;
  } else if (!mapping->executable) {
    return NO_INDEX;
  } else if (is_anonymous(mapping->path) && !mapping->build_id.size && !table) {
    return add_jit_map(images, record->pid);
  } else {
    image.is_program = is_first && *mapping->path == '/';
    if (table)
      image.table_shift =
          table->min_vaddr - (table->has_min_offset ? table->min_offset : mapping->pgoff);
  }
  return add_image(images, image);
}

struct error *images_map(struct images *images, struct tasks *tasks,
                         const struct perf_record *record) {
  const struct perf_mapping *from = &record->mapping;
  if (!from->size)
    return NULL;
  enum perf_mode mode = from->is_kernel ? PERF_MODE_KERNEL : PERF_MODE_USER;
  struct mapping mapping = {
      .start = from->start,
      .end = add_saturating(from->start, from->size),
      .offset = from->pgoff,
      .module = image_of_record(images, record, !tasks_space(tasks, record->pid, mode)),
      .executable = from->executable,
  };
  if (mapping.module != NO_INDEX && images->list.items[mapping.module].kind >= IMAGE_JIT)
    mapping.offset = from->start;
  else if (!strcmp(from->path, "[vdso]") && !images->recording->is_simpleperf)
    mapping.offset = 0;
  return tasks_map(tasks, record->pid, mode, mapping);
}

/* The image of an address that no mapping record covers, or NO_INDEX. */
static uint32_t image_without_mapping(struct images *images, const struct site_scope *scope) {
  /* perf cannot map the kernel if kptr_restrict hides where it lies. */
  if (scope->mode == PERF_MODE_KERNEL && !images->has_kernel)
    return add_image(images, (struct image){.kind = IMAGE_KERNEL, .path = PERF_KERNEL_NAME});
  if (scope->mode != PERF_MODE_USER || !images->recording->is_simpleperf)
    return NO_INDEX;
  struct jit_map_name name = jit_map_name(scope->pid);
  return perf_recording_find_file(images->recording, name.text) ? add_jit_map(images, scope->pid)
                                                                : NO_INDEX;
}

uint32_t images_find_site(struct images *images, const struct site_scope *scope,
                          uint64_t runtime_addr) {
  const struct mapping *mapping =
      scope->space ? address_space_find(&scope->space->space, runtime_addr) : NULL;
  struct site site = {.addr = runtime_addr};
  if (mapping && mapping->module != NO_INDEX)
    site = (struct site){mapping_translate(mapping, runtime_addr), mapping->module};
  else
    site.image = image_without_mapping(images, scope);
  uint32_t number = interner_add(&images->site_keys, &site, sizeof site);
  if (number == images->sites.count)
    vec_push(&images->sites, site);
  if ((images->sites.count * CACHE_SLOTS_PER_SITE) >> images->cache_bits &&
      images->cache_bits < LAST_CACHE_BITS)
    start_cache(images, images->cache_bits + 2);
  if (scope->space)
    *images_cache_slot(images, scope->space->version, runtime_addr) =
        (struct cached_site){runtime_addr, scope->space->version, number};
  return number;
}
