/* A regular file in memory, for random access. */
#pragma once

#include "formats/base/error.h"

/* Opens `path` for reading if it is a regular file, and without touching a FIFO or a device. */
MUST_USE struct error *regular_file_open(const char *path, int *fd, uint64_t *size);

/* Maps a regular file. Errors name it. If it shrinks while mapped, reading raises SIGBUS. */
MUST_USE struct error *mapped_file_open(const char *path, struct bytes *contents);

/* Accepts all zeros. */
void mapped_file_close(struct bytes *contents);

/* Lets go of the pages that were read. They come back if they are read again. */
void mapped_file_release(struct bytes contents, unsigned threads);
