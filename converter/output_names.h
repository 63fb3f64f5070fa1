/* Naming the files of --output-dir. */
#pragma once

#include "converter/job.h"
#include "formats/base/arena.h"

/* One path for each input of the job. It is the input's base name, less
 * ".zst" and with `extension`, in the output folder; or if two inputs have one base name, the
 * input's path below the folder that holds them all. */
MUST_USE struct error *output_paths(const struct job *job, const char *extension,
                                    struct arena *arena, const char ***outputs);

/* Creates the folders that `path` lies in. */
MUST_USE struct error *output_make_folders(const char *path);

/* Whether `path` is the name of a file that exists, less any ".zst", plus `extension`. */
bool output_has_source(const char *path, const char *extension);
