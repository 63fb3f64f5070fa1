/* Listing the contexts of allocation sites. */
#pragma once

#include "converter/views/heap_report.h"

/* Fills in the `contexts` of the report's first `site_count` sites. */
void site_contexts_gather(struct heap_report *report, size_t site_count);
