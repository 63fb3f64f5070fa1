/* The whole content of a heap profile, in the syntax of `llvm-profdata show --memory`. */
#pragma once

#include "converter/session.h"
#include "formats/base/output.h"

/* Lists what the job's inputs would give the compiler: in LLVM's form for raw files if all are
 * raw, and otherwise in its form for indexed ones. The session is FOR_COMPILER. */
MUST_USE struct error *listing_write(struct session *session, struct output *out);
