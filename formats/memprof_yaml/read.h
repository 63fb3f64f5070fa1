/* Reading LLVM's YAML form of an indexed MemProf profile. */
#pragma once

#include "formats/base/error.h"
#include "formats/model/heap_profile.h"

/* Whether a file that starts with `head` is meant as such a profile. */
bool memprof_yaml_recognize(struct bytes head);

/* Adds the content of `text` to `profile`, which keeps no pointer into it. */
MUST_USE struct error *memprof_yaml_read(struct bytes text, struct heap_profile *profile);
