#include "formats/model/heap_block.h"

#include <math.h>

/* LLVM takes timestamps and CPUs from whichever block comes last, and keeps the first block's
 * Num fields. These rules give the same result in any order. */
const struct heap_field_info heap_fields[HEAP_FIELD_COUNT] = {
    {"AllocCount", 4, HEAP_MERGE_SUM},
    {"TotalAccessCount", 8, HEAP_MERGE_SUM},
    {"MinAccessCount", 8, HEAP_MERGE_MIN},
    {"MaxAccessCount", 8, HEAP_MERGE_MAX},
    {"TotalSize", 8, HEAP_MERGE_SUM},
    {"MinSize", 4, HEAP_MERGE_MIN},
    {"MaxSize", 4, HEAP_MERGE_MAX},
    {"AllocTimestamp", 4, HEAP_MERGE_MAX},
    {"DeallocTimestamp", 4, HEAP_MERGE_MAX},
    {"TotalLifetime", 8, HEAP_MERGE_SUM},
    {"MinLifetime", 4, HEAP_MERGE_MIN},
    {"MaxLifetime", 4, HEAP_MERGE_MAX},
    {"AllocCpuId", 4, HEAP_MERGE_MAX},
    {"DeallocCpuId", 4, HEAP_MERGE_MAX},
    {"NumMigratedCpu", 4, HEAP_MERGE_SUM},
    {"NumLifetimeOverlaps", 4, HEAP_MERGE_SUM},
    {"NumSameAllocCpu", 4, HEAP_MERGE_SUM},
    {"NumSameDeallocCpu", 4, HEAP_MERGE_SUM},
    {"DataTypeId", 8, HEAP_MERGE_MAX},
    {"TotalAccessDensity", 8, HEAP_MERGE_SUM},
    {"MinAccessDensity", 4, HEAP_MERGE_MIN},
    {"MaxAccessDensity", 4, HEAP_MERGE_MAX},
    {"TotalLifetimeAccessDensity", 8, HEAP_MERGE_SUM},
    {"MinLifetimeAccessDensity", 4, HEAP_MERGE_MIN},
    {"MaxLifetimeAccessDensity", 4, HEAP_MERGE_MAX},
    {"AccessHistogramSize", 4, HEAP_MERGE_MAX},
    {"AccessHistogram", 8, HEAP_MERGE_MAX},
};

static float per_allocation(const struct heap_block *block, enum heap_field total) {
  uint64_t count = block->values[HEAP_ALLOC_COUNT];
  return count ? (float)block->values[total] / (float)count : NAN;
}

float heap_average_lifetime(const struct heap_block *block) {
  return per_allocation(block, HEAP_TOTAL_LIFETIME);
}

float heap_average_density(const struct heap_block *block) {
  return per_allocation(block, HEAP_TOTAL_LIFETIME_ACCESS_DENSITY) / (float)HEAP_DENSITY_SCALE;
}

enum heap_class heap_classify_averages(float lifetime, float density,
                                       const struct heap_thresholds *thresholds) {
  if (density < thresholds->cold_density &&
      lifetime >= (float)(thresholds->cold_lifetime * HEAP_TICKS_PER_SECOND))
    return HEAP_COLD;
  if (thresholds->use_hot_hints && density > (float)thresholds->hot_density)
    return HEAP_HOT;
  return HEAP_NOT_COLD;
}

enum heap_class heap_classify(const struct heap_block *block,
                              const struct heap_thresholds *thresholds) {
  return heap_classify_averages(heap_average_lifetime(block), heap_average_density(block),
                                thresholds);
}
