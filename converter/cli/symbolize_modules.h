/* Answers batches of requests, opening each file on first use. */
#pragma once

#include "converter/cli/symbolize_request.h"
#include "formats/base/interner.h"
#include "symbolize/maps.h"

/* Where addresses lie, if the requests do not say. At most one of the first three is set. */
struct address_source {
  const char *object_path;
  const char *maps_path;
  unsigned pid;
  const char *symfs; /* May be null. */
  uint64_t adjust_vma;
  bool return_addresses;
};

struct module_set {
  const struct address_source *source;
  const struct symbolizer_options *options;
  struct maps maps;
  struct module **by_maps_entry; /* Filled in on first use. */
  struct interner names;
  VEC(struct module *) modules; /* By the number of their name. */
  VEC(struct module *) in_batch;
  bool warned_of_unmapped;
  struct arena arena;
};

/* Both arguments are borrowed, and `options` is first used by module_set_answer. Fails if the file
 * or listing that `source` names cannot be read. Deinitialize the set after a failure too. */
MUST_USE struct error *module_set_init(struct module_set *set, const struct address_source *source,
                                       const struct symbolizer_options *options);
void module_set_deinit(struct module_set *set);

/* Fills in the answers, which last until the next call. A file that a request leads to and that
 * cannot be read is a warning. */
MUST_USE struct error *module_set_answer(struct module_set *set, struct request *requests,
                                         size_t count);
