/* What Jansson cannot take as it is, and printing its documents. */
#pragma once

#include "formats/base/output.h"

#include <jansson.h>

/* Jansson's integers are signed, so this saturates. */
json_t *json_count(uint64_t value);

/* Any bytes, made printable. Null gives JSON's null. */
json_t *json_text(const char *text);

/* Writes `document`, indented and with a final newline, and releases it. */
void json_print(json_t *document, struct output *out);
