#include "formats/base/error.h"

#include "formats/base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

struct error {
  char *text;
};

PRINTF_LIKE(1, 0) static char *format_one_line(const char *format, va_list arguments) {
  char *raw = memory_vprintf(format, arguments);
  char *line = memory_array(strlen(raw) + 1, sizeof "\\xff" - 1);
  char *end = line;
  for (const unsigned char *c = (const unsigned char *)raw; *c; c++) {
    if (*c < ' ' || *c == 0x7f)
      end += snprintf(end, sizeof "\\xff", "\\x%02x", *c);
    else
      *end++ = (char)*c;
  }
  *end = 0;
  free(raw);
  return line;
}

/* Sets `line` to what the calling function's variable arguments say. */
#define FORMAT_ARGUMENTS(line, format)                                                             \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    (line) = format_one_line(format, arguments);                                                   \
    va_end(arguments);                                                                             \
  } while (0)

/* Frees both texts. */
static char *join(char *first, const char *separator, char *second) {
  char *joined = memory_printf("%s%s%s", first, separator, second);
  free(first);
  free(second);
  return joined;
}

struct error *error_create(const char *format, ...) {
  struct error *error = memory_array(1, sizeof *error);
  FORMAT_ARGUMENTS(error->text, format);
  return error;
}

static const char *usual_remedy(int code) {
  switch (code) {
  case ENOENT:
  case ENOTDIR:
  case ELOOP:
  case ENAMETOOLONG:
    return "check the path";
  case EACCES:
  case EPERM:
  case EROFS:
    return "check the permissions";
  case EISDIR:
    return "name a file";
  case ENOSPC:
  case EDQUOT:
    return "free some space, or write elsewhere";
  case EFBIG:
    return "raise the limit on file size";
  case EMFILE:
  case ENFILE:
    return "raise the limit on open files";
  case ENOMEM:
    return "raise the memory limit";
  case EPIPE:
    return "the reader must take the whole output";
  default:
    return NULL;
  }
}

struct error *error_from_errno(const char *format, ...) {
  int code = errno;
  char buffer[128];
  struct error *error = error_create("%s", strerror_r(code, buffer, sizeof buffer));
  char *subject;
  FORMAT_ARGUMENTS(subject, format);
  error->text = join(subject, ": ", error->text);
  const char *remedy = usual_remedy(code);
  if (remedy)
    error->text = join(error->text, "; ", memory_string(remedy));
  return error;
}

struct error *error_wrap(struct error *cause, const char *format, ...) {
  if (cause) {
    char *subject;
    FORMAT_ARGUMENTS(subject, format);
    cause->text = join(subject, ": ", cause->text);
  }
  return cause;
}

struct error *error_advise(struct error *cause, const char *format, ...) {
  if (cause) {
    char *remedy;
    FORMAT_ARGUMENTS(remedy, format);
    cause->text = join(cause->text, "; ", remedy);
  }
  return cause;
}

const char *error_text(const struct error *error) {
  return error->text;
}

void error_destroy(struct error *error) {
  if (error)
    free(error->text);
  free(error);
}

void report_warning(const struct reporter *reporter, const char *format, ...) {
  if (!reporter || !reporter->warn)
    return;
  char *message;
  FORMAT_ARGUMENTS(message, format);
  reporter->warn(reporter->context, message);
  free(message);
}

void report_progress(const struct reporter *reporter, const char *stage, uint64_t done,
                     uint64_t total) {
  if (reporter && reporter->progress)
    reporter->progress(reporter->context, stage, done, total);
}

void report_error_as_warning(const struct reporter *reporter, struct error *error) {
  if (error)
    report_warning(reporter, "%s", error->text);
  error_destroy(error);
}
