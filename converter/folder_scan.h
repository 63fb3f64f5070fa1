/* Finding the profiles under a folder.
 *
 * A file is taken unless it is plainly something else, so that a broken profile reaches a reader
 * and is reported. Binaries, devices and FIFOs are passed over in silence; text and hidden files
 * that are not profiles are passed over with one warning. */
#pragma once

#include "converter/inputs.h"

enum { FOLDER_MAX_DEPTH = 256 };

/* Adds them to the search's job in the order of their paths. Symbolic links are followed, and no
 * folder is entered twice. */
MUST_USE struct error *folder_scan(struct input_search *search, const char *root, uint32_t weight);
