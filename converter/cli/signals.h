/* Signals that stand for a failure to read or write. */
#pragma once

/* Makes a closed pipe, a cap on file size and a mapped file that shrinks end in one error message
 * and status 1, instead of killing the process. */
void signals_report_as_errors(void);
