/* Debug files from the servers in DEBUGINFOD_URLS, through libdebuginfod and its cache. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/error.h"

/* Gives the path of the cached file, to be freed. */
MUST_USE struct error *debuginfod_fetch(const struct build_id *build_id, char **path);
