/* What the processes of one recording had mapped, and the distinct places in it that were hit.
 *
 * These tables die with the recording, so a recording that fails leaves nothing in the session. */
#pragma once

#include "converter/samples/tasks.h"

enum image_kind {
  /* Addressed by file offset. */
  IMAGE_FILE,
  IMAGE_BYTECODE, /* Not executable, yet simpleperf finds frames in it. */
  /* Addressed by runtime address. */
  IMAGE_JIT,
  IMAGE_KERNEL,
  IMAGE_KERNEL_MODULE,
};

/* How a binary was found for an image, from the weakest proof to the strongest. */
enum image_match { MATCH_UNTRIED, MATCH_NONE, MATCH_BASE_NAME, MATCH_PATH, MATCH_BUILD_ID };

struct image {
  enum image_kind kind;
  const char *path;
  struct build_id build_id; /* See image_build_id. */
  uint64_t table_shift;     /* From an address in the image to one in simpleperf's table of it. */
  uint64_t pgoff, size;     /* Of its first mapping. */
  const char *anchor;       /* The kernel's symbol that lay at `pgoff`; null for other images. */
  bool is_program;

  enum image_match match; /* These are set by image_search.h. */
  struct binary *binary;
  const struct object *code; /* That of `binary`, unless it is only a debug file. */
  uint64_t kernel_shift;     /* From a runtime address to one in the kernel's binary. */
};

/* One instruction. */
struct site {
  uint64_t addr;  /* In the image; the runtime address if there is none. */
  uint64_t image; /* NO_INDEX if none. As wide as `addr`, so that the struct can be a key. */
};

struct cached_site {
  uint64_t runtime_addr;
  uint32_t version, site;
};

struct images {
  const struct perf_recording *recording;
  VEC(struct image) list;
  VEC(struct site) sites;
  struct interner keys, site_keys;
  struct cached_site *cache; /* Grows with the sites, up to a limit. */
  unsigned cache_bits;
  bool has_kernel;
  struct arena arena;
};

void images_init(struct images *images, const struct perf_recording *recording);
void images_deinit(struct images *images);

/* Adds the image of a mapping record, and maps it into the record's process. */
MUST_USE struct error *images_map(struct images *images, struct tasks *tasks,
                                  const struct perf_record *record);

/* The id that the mapping itself gave or, failing that, the recording's list. */
const struct build_id *image_build_id(const struct images *images, const struct image *image);

/* Where the addresses of one mode of a sample are looked up. */
struct site_scope {
  const struct shared_space *space; /* May be null. */
  uint32_t pid;
  enum perf_mode mode;
};

static inline struct site_scope site_scope_of(struct tasks *tasks, uint32_t pid,
                                              enum perf_mode mode) {
  return (struct site_scope){tasks_space(tasks, pid, mode), pid, mode};
}

static inline struct cached_site *images_cache_slot(const struct images *images, uint32_t version,
                                                    uint64_t runtime_addr) {
  uint64_t hash = (runtime_addr ^ (uint64_t)version << 24) * UINT64_C(0x9e3779b97f4a7c15);
  return &images->cache[hash >> (64 - images->cache_bits)];
}

uint32_t images_find_site(struct images *images, const struct site_scope *scope,
                          uint64_t runtime_addr);

/* The number of the site at an address. An answer is kept for one version of one address space, so
 * none outlives a change of mappings or serves a process with other mappings. */
static inline uint32_t images_site(struct images *images, const struct site_scope *scope,
                                   uint64_t runtime_addr) {
  if (scope->space) {
    uint32_t version = scope->space->version;
    const struct cached_site *cached = images_cache_slot(images, version, runtime_addr);
    if (cached->runtime_addr == runtime_addr && cached->version == version)
      return cached->site;
  }
  return images_find_site(images, scope, runtime_addr);
}

/* Null if the site is in no image. Lasts until another site is looked up or an image mapped. */
static inline struct image *images_at_site(const struct images *images, uint32_t site) {
  uint64_t image = images->sites.items[site].image;
  return image == NO_INDEX ? NULL : &images->list.items[image];
}
