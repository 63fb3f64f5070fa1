/* The report on a job's inputs, which are heap profiles or CPU profiles. */
#pragma once

#include "converter/session.h"
#include "converter/views/report_options.h"
#include "converter/views/screen.h"

/* The session is FOR_PEOPLE. Nothing is written on failure. */
MUST_USE struct error *report_write(struct session *session, const struct report_options *options,
                                    struct screen *screen);
