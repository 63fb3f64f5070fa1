/* Writes what `clang -fprofile-sample-use` reads. The profile must have a function: clang refuses
 * an empty one. */
#pragma once

#include "formats/base/output.h"
#include "formats/model/sample_profile.h"

void llvm_sample_write_text(const struct sample_profile *profile, struct output *out);

/* The "extensible binary" form. */
void llvm_sample_write_binary(const struct sample_profile *profile, struct output *out);
