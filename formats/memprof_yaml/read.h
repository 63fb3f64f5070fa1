/* Reading LLVM's YAML form of an indexed MemProf profile. */
#pragma once

#include "formats/base/stream.h"
#include "formats/model/heap_profile.h"

/* Whether a file that starts with `head` is meant as such a profile. */
bool memprof_yaml_recognize(struct bytes head);

/* Adds each document of `stream` to `profile`, which after a failure holds a part of them. */
MUST_USE struct error *memprof_yaml_read(struct stream *stream, struct heap_profile *profile);
