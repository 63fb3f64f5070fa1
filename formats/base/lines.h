/* Text as people save it, line by line. */
#pragma once

#include "formats/base/compiler.h"

struct lines {
  struct bytes rest;
  size_t number; /* Of the line given last, from 1. */
  char terminator;
};

/* Leaves out a UTF-8 byte order mark. */
struct bytes text_without_bom(struct bytes text);

/* Leaves out white space at both ends. */
struct bytes text_trimmed(struct bytes text);

struct lines lines_over(struct bytes text);

/* Gives the next line without its LF or CRLF, which the last may lack. In a text without any LF, CR
 * ends the lines. False at the end. */
bool lines_next(struct lines *lines, struct bytes *line);
