#include "converter/cli/suggest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 63, SHORTEST_PART = 3 };

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, removed, changed or swapped with their neighbour. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (size_t i = 0; i <= a_size; i++) {
    for (size_t j = 0; j <= b_size; j++) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      size_t changed = edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
      size_t added_or_removed = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
      edits[i][j] = MIN(changed, added_or_removed);
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits[a_size][b_size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate) {
  size_t typed_size = suggestion->typed_size;
  if (!candidate || strlen(candidate) > LONGEST_WORD || typed_size > LONGEST_WORD)
    return;
  size_t size = strlen(candidate);
  size_t distance = edit_distance(suggestion->typed, typed_size, candidate, size);
  bool is_part =
      typed_size >= SHORTEST_PART && memmem(candidate, size, suggestion->typed, typed_size);
  if (is_part && memcmp(candidate, suggestion->typed, typed_size) == 0)
    distance = MIN(distance, 1); /* Stopping early is one mistake. */
  if ((is_part || distance * 3 <= typed_size) &&
      (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = candidate;
    suggestion->distance = distance;
  }
}
