#include "formats/model/heap_profile.h"

#include "formats/base/keyed.h"
#include "formats/model/data_access.h"
#include "formats/model/pgo_profile.h"

void heap_profile_init(struct heap_profile *profile, struct code_table *code, heap_schema schema,
                       bool keep_histograms) {
  *profile = (struct heap_profile){.code = code};
  heap_contexts_init(&profile->contexts, schema, keep_histograms);
}

void heap_profile_deinit(struct heap_profile *profile) {
  heap_contexts_deinit(&profile->contexts);
  vec_deinit(&profile->call_sites);
  code_table_deinit(&profile->chains);
  data_access_destroy(profile->data_access);
  pgo_profile_destroy(profile->pgo);
  profile->data_access = NULL;
  profile->pgo = NULL;
}

static uint64_t guid_of_site(const void *site) {
  return ((const struct heap_call_site *)site)->guid;
}

static uint64_t location_of_site(const void *site) {
  return ((const struct heap_call_site *)site)->location;
}

static int compare_guids(const void *a, const void *b) {
  return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The first of `sites`, with the callees of them all. */
static struct heap_call_site unite(struct arena *arena, const struct heap_call_site *sites,
                                   size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++)
    total += sites[i].callee_count;
  struct heap_call_site united = {.guid = sites->guid, .location = sites->location};
  if (!total)
    return united;
  uint64_t *callees = arena_array(arena, total, sizeof *callees);
  size_t filled = 0;
  for (size_t i = 0; i < count; i++)
    for (uint32_t k = 0; k < sites[i].callee_count; k++)
      callees[filled++] = sites[i].callees[k];
  sort_items(callees, total, sizeof *callees, compare_guids);
  for (size_t i = 0; i < total; i++)
    if (!i || callees[i] != callees[i - 1])
      callees[united.callee_count++] = callees[i];
  united.callees = callees;
  return united;
}

void heap_profile_merge_call_sites(struct heap_profile *profile) {
  vec_sort_by_key(&profile->call_sites, location_of_site);
  vec_sort_by_key(&profile->call_sites, guid_of_site);
  struct heap_call_site *sites = profile->call_sites.items;
  size_t count = profile->call_sites.count;
  size_t kept = 0;
  for (size_t start = 0, end = 1; start < count; start = end++) {
    while (end < count && sites[end].guid == sites[start].guid &&
           sites[end].location == sites[start].location)
      end++;
    sites[kept++] = unite(&profile->code->arena, sites + start, end - start);
  }
  profile->call_sites.count = profile->merged_call_site_count = kept;
}

struct error *heap_profile_absorb(struct heap_profile *profile, struct heap_profile *from,
                                  uint32_t weight) {
  if (from->pgo && profile->pgo)
    return error_create(
        "is a second instrumentation profile, and profconv only carries one; merge "
        "them first: llvm-profdata merge FIRST SECOND -o pgo.profdata, which drops their MemProf "
        "data, so keep that with: profconv show --memory FILE -o heap.yaml");
  if (from->pgo && weight != 1)
    return error_create("is an instrumentation profile, which profconv carries but cannot weigh; "
                        "run first: llvm-profdata merge --weighted-input=%u,FILE -o pgo.profdata",
                        weight);
  if (from->pgo)
    profile->pgo = from->pgo;
  from->pgo = NULL;
  data_access_absorb(&profile->data_access, from->data_access, weight);
  from->data_access = NULL;
  profile->recorded |= from->recorded;

  heap_contexts_weigh(&from->contexts, weight);
  heap_contexts_absorb(&profile->contexts, &from->contexts);

  if (profile->call_sites.count > 2 * profile->merged_call_site_count)
    heap_profile_merge_call_sites(profile);
  for (size_t i = 0; i < from->call_sites.count; i++)
    vec_push(&profile->call_sites, from->call_sites.items[i]);
  from->call_sites.count = 0;
  return NULL;
}
