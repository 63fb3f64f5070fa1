/* What a run read, kept and dropped, for people. */
#pragma once

#include "converter/session.h"

#include <stdio.h>

/* One line. */
void stats_print_summary(FILE *to, const struct session *session);

/* All that --stats writes. */
void stats_print_details(FILE *to, const struct session *session);
