/* session_symbolizer in two halves, so that several binaries can be worked on at once while their
 * messages still come in order, and on the session's thread. */
#pragma once

#include "converter/session.h"

/* Creates the binary's symbolizer if it has none, and holds back its warnings. Changes nothing but
 * the binary, so any thread may call it. */
MUST_USE struct error *binary_symbolizer_open(const struct session *session, struct binary *binary);

/* Passes on the warnings and the files used. Returns `err`, the result of the work since opening,
 * or else what keeps the session from using the symbolizer. */
MUST_USE struct error *binary_symbolizer_report(struct session *session, struct binary *binary,
                                                struct error *err);
