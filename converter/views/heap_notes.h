/* What a user should know about a heap profile before relying on it, with the remedies. */
#pragma once

#include "converter/views/heap_report.h"

/* Fills in the notes of a report that is otherwise complete. */
void heap_notes_add(struct heap_report *report, const struct session *session);
