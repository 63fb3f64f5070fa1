/* Errors as values, and warnings.
 *
 * A function that can fail returns an error, which is null on success and which the caller owns.
 * Each layer adds only what it alone knows, and the whole reads "FILE: cause; remedy". Control
 * characters are escaped, so a message is one line whatever names it quotes. */
#pragma once

#include "formats/base/compiler.h"

struct error;

MUST_USE NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_create(const char *format, ...);

/* "TEXT: what errno says; the usual remedy for that". */
MUST_USE NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_from_errno(const char *format, ...);

/* Takes `cause` over and puts "TEXT: " before it. Null stays null. */
MUST_USE PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *cause, const char *format, ...);

/* Takes `cause` over and puts "; TEXT" after it. Null stays null. */
MUST_USE PRINTF_LIKE(2, 3) struct error *error_advise(struct error *cause, const char *format, ...);

const char *error_text(const struct error *error);
void error_destroy(struct error *error);

/* Where warnings and progress go. Either callback may be null. Only the thread that called into
 * the library uses a reporter, so that messages come in the same order at any thread count. */
struct reporter {
  void (*warn)(void *context, const char *message);
  void (*progress)(void *context, const char *stage, uint64_t done, uint64_t total);
  void *context;
};

/* `reporter` may be null in each of these. */
PRINTF_LIKE(2, 3) void report_warning(const struct reporter *reporter, const char *format, ...);
void report_progress(const struct reporter *reporter, const char *stage, uint64_t done,
                     uint64_t total);

/* Reports `error`, if any, as a warning, and destroys it. */
void report_error_as_warning(const struct reporter *reporter, struct error *error);
