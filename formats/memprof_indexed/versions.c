#include "formats/memprof_indexed/versions.h"

#include "formats/memprof_indexed/container.h"

#define SECTION(version) (1U << (version))

static const struct {
  unsigned newest_container;
  unsigned sections;
  struct indexed_versions written;
} releases[CLANG_NEWEST - CLANG_OLDEST + 1] = {
    /* 17 */ {10, SECTION(0), {10, 0}},
    /* 18 */ {11, SECTION(0), {11, 0}},
    /* 19 */ {12, SECTION(0) | SECTION(1) | SECTION(2) | SECTION(3), {12, 3}},
    /* 20 */ {12, SECTION(2) | SECTION(3), {12, 3}},
    /* 21 */ {12, SECTION(2) | SECTION(3) | SECTION(4), {12, 3}},
    /* 22 */ {13, SECTION(2) | SECTION(3) | SECTION(4), {12, 3}},
    /* 23 */ {14, SECTION(2) | SECTION(3) | SECTION(4), {12, 3}},
};

struct indexed_versions indexed_versions_for_clang(unsigned release) {
  return releases[release - CLANG_OLDEST].written;
}

bool clang_reads_container(unsigned release, unsigned container) {
  return container >= CONTAINER_OLDEST &&
         container <= releases[release - CLANG_OLDEST].newest_container;
}

bool clang_reads_section(unsigned release, unsigned section) {
  return section < 32 && (releases[release - CLANG_OLDEST].sections & SECTION(section));
}
