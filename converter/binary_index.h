/* The ELF files under some folders, by build id. Only their headers are read. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/error.h"
#include "formats/base/memory.h"

struct binary_index;

MUST_USE struct error *binary_index_create(const string_list *folders, struct binary_index **out);

/* Accepts null. */
void binary_index_destroy(struct binary_index *index);

/* Appends the paths of the files with this id, in a fixed order. They live as long as the index. */
void binary_index_find(const struct binary_index *index, const struct build_id *build_id,
                       string_list *paths);

/* The same for a base name. */
void binary_index_find_name(const struct binary_index *index, const char *base_name,
                            string_list *paths);

/* Appends those that are named as shared libraries are. Accepts null. */
void binary_index_list_libraries(const struct binary_index *index, string_list *paths);

/* Whether any of the files is a program rather than a library. Accepts null. */
bool binary_index_has_program(struct binary_index *index);
