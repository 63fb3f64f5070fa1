/* The file behind an output: how it comes to have its name only once it is whole. */
#pragma once

#include "formats/base/error.h"

struct destination {
  int fd;
  char *final_path; /* With links followed. Null if the bytes are written in place. */
  bool can_link;    /* `fd` is an unnamed file on the file system of `final_path`. */
};

/* Errors from these do not name the file. */
MUST_USE struct error *destination_open(struct destination *destination, const char *path);
MUST_USE struct error *destination_write(struct destination *destination, const void *data,
                                         size_t size);
MUST_USE struct error *destination_publish(struct destination *destination);

/* Without destination_publish before it, leaves no trace. */
void destination_close(struct destination *destination);
