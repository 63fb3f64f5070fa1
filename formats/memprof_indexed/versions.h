/* Which versions of the indexed format each release of clang reads. */
#pragma once

#include "formats/base/compiler.h"

enum { CLANG_OLDEST = 17, CLANG_NEWEST = 23 };

struct indexed_versions {
  unsigned container, section;
};

/* Read by every clang from 19 on. */
#define INDEXED_DEFAULT_VERSIONS ((struct indexed_versions){.container = 12, .section = 3})

/* `release` lies between CLANG_OLDEST and CLANG_NEWEST in each of these. */
struct indexed_versions indexed_versions_for_clang(unsigned release);
bool clang_reads_container(unsigned release, unsigned container);
bool clang_reads_section(unsigned release, unsigned section);
