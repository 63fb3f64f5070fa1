/* What a profile is, as far as that can be told without a binary. docs/views.md lists the facts. */
#pragma once

#include "converter/session.h"
#include "converter/views/screen.h"

#include <jansson.h>

/* Reads the job's one input. On success the caller releases `*facts`, a JSON object. */
MUST_USE struct error *facts_gather(struct session *session, json_t **facts);

/* The same facts for people: a line for each, and for each item of a list. */
void facts_print(json_t *facts, struct screen *screen);
