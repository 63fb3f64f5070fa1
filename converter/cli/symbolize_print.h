/* Answers, in the bytes that llvm-symbolizer prints. */
#pragma once

#include "converter/cli/symbolize_request.h"
#include "formats/base/interner.h"
#include "formats/base/output.h"

enum answer_style { STYLE_LLVM, STYLE_GNU, STYLE_JSON };
enum function_names { FUNCTIONS_LINKAGE, FUNCTIONS_SHORT, FUNCTIONS_NONE };

struct print_options {
  enum answer_style style;
  enum function_names functions;
  bool demangle, inlines, addresses, pretty, basenames, verbose;
};

/* All zeros, but for the first three, is a new one. The names in answers must outlive it. */
struct printer {
  const struct print_options *options;
  unsigned threads;
  bool as_array;               /* In JSON there is just one batch, and it forms an array. */
  struct interner mangled;     /* Pointers to the names seen so far. */
  VEC(const char *) demangled; /* By their number. */
  struct arena arena;
};

void printer_write(struct printer *printer, struct output *out, const struct request *requests,
                   size_t count);
void printer_deinit(struct printer *printer);
