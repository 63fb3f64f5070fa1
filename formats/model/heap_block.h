/* A MemInfoBlock: what was measured about all the allocations made from one stack. */
#pragma once

#include "formats/base/compiler.h"

/* In the order of a raw block. A field's id in an indexed schema is its number here plus one. */
enum heap_field {
  HEAP_ALLOC_COUNT,
  HEAP_TOTAL_ACCESS_COUNT,
  HEAP_MIN_ACCESS_COUNT,
  HEAP_MAX_ACCESS_COUNT,
  HEAP_TOTAL_SIZE,
  HEAP_MIN_SIZE,
  HEAP_MAX_SIZE,
  HEAP_ALLOC_TIMESTAMP,
  HEAP_DEALLOC_TIMESTAMP,
  HEAP_TOTAL_LIFETIME,
  HEAP_MIN_LIFETIME,
  HEAP_MAX_LIFETIME,
  HEAP_ALLOC_CPU_ID,
  HEAP_DEALLOC_CPU_ID,
  HEAP_NUM_MIGRATED_CPU,
  HEAP_NUM_LIFETIME_OVERLAPS,
  HEAP_NUM_SAME_ALLOC_CPU,
  HEAP_NUM_SAME_DEALLOC_CPU,
  HEAP_DATA_TYPE_ID,
  HEAP_TOTAL_ACCESS_DENSITY,
  HEAP_MIN_ACCESS_DENSITY,
  HEAP_MAX_ACCESS_DENSITY,
  HEAP_TOTAL_LIFETIME_ACCESS_DENSITY,
  HEAP_MIN_LIFETIME_ACCESS_DENSITY,
  HEAP_MAX_LIFETIME_ACCESS_DENSITY,
  HEAP_ACCESS_HISTOGRAM_SIZE,
  HEAP_ACCESS_HISTOGRAM,
  HEAP_FIELD_COUNT
};

/* A set of fields, one bit each. */
typedef uint32_t heap_schema;
#define HEAP_FIELD_BIT(field) ((heap_schema)1 << (field))
#define HEAP_SCHEMA_FULL (HEAP_FIELD_BIT(HEAP_FIELD_COUNT) - 1)
#define HEAP_SCHEMA_NO_HISTOGRAM (HEAP_FIELD_BIT(HEAP_ACCESS_HISTOGRAM_SIZE) - 1)
#define HEAP_SCHEMA_CLANG                                                                          \
  (HEAP_FIELD_BIT(HEAP_ALLOC_COUNT) | HEAP_FIELD_BIT(HEAP_TOTAL_SIZE) |                            \
   HEAP_FIELD_BIT(HEAP_TOTAL_LIFETIME) | HEAP_FIELD_BIT(HEAP_TOTAL_LIFETIME_ACCESS_DENSITY))

/* How two blocks combine. No rule depends on their order. */
enum heap_merge_rule { HEAP_MERGE_SUM, HEAP_MERGE_MIN, HEAP_MERGE_MAX };

struct heap_field_info {
  const char *name; /* LLVM's. */
  uint8_t width;    /* In bytes, in raw and indexed files alike. */
  enum heap_merge_rule rule;
};

extern const struct heap_field_info heap_fields[HEAP_FIELD_COUNT];

static inline uint64_t heap_field_limit(enum heap_field field) {
  return heap_fields[field].width == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
}

/* Densities are stored in hundredths, and times in milliseconds. */
enum { HEAP_DENSITY_SCALE = 100, HEAP_TICKS_PER_SECOND = 1000 };

struct heap_block {
  uint64_t values[HEAP_FIELD_COUNT];
};

enum heap_class { HEAP_NOT_COLD, HEAP_COLD, HEAP_HOT };

/* clang's options of the same meaning. */
struct heap_thresholds {
  float cold_density;     /* Accesses per byte per second. */
  unsigned cold_lifetime; /* Seconds. */
  unsigned hot_density;
  bool use_hot_hints;
};

#define HEAP_DEFAULT_THRESHOLDS                                                                    \
  ((struct heap_thresholds){.cold_density = 0.05F, .cold_lifetime = 200, .hot_density = 1000})

/* In milliseconds, and in accesses per byte per second. NAN for a block of no allocations. */
float heap_average_lifetime(const struct heap_block *block);
float heap_average_density(const struct heap_block *block);

enum heap_class heap_classify_averages(float lifetime, float density,
                                       const struct heap_thresholds *thresholds);

/* The hint that clang derives from a block, by its own 32-bit arithmetic. */
enum heap_class heap_classify(const struct heap_block *block,
                              const struct heap_thresholds *thresholds);
