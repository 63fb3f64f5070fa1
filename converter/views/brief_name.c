#include "converter/views/brief_name.h"

#include <ctype.h>
#include <string.h>

enum { KEPT_ARGUMENTS_LENGTH = 12 };

static const char anonymous[] = "(anonymous namespace)::";

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Past the bracket that closes the one at `open`, or null. Inside other brackets an angle bracket
 * may be an operator, so it is not counted there. */
static const char *past_group(const char *open) {
  size_t angles = 0;
  size_t others = 0;
  for (const char *at = open; *at; at++) {
    if (*at == '(' || *at == '[' || *at == '{')
      others++;
    else if ((*at == ')' || *at == ']' || *at == '}') && others > 0)
      others--;
    else if (*at == '<' && others == 0)
      angles++;
    else if (*at == '>' && others == 0)
      angles--;
    if (angles == 0 && others == 0)
      return at + 1;
  }
  return NULL;
}

static bool is_word_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$';
}

/* The length of "operator<<", "operator()" or "operator new[]" at `text`; 0 for other words. */
static size_t operator_length(const char *text) {
  static const char word[] = "operator";
  static const char *const with_angle[] = {"<=>", "<<=", "<<", "<=", "<"};
  if (!starts_with(text, word) || is_word_character(text[strlen(word)]))
    return 0;
  const char *sign = text + strlen(word);
  if (starts_with(sign, "()") || starts_with(sign, "[]"))
    return strlen(word) + 2;
  for (size_t i = 0; i < COUNT_OF(with_angle); i++) {
    size_t length = strlen(with_angle[i]);
    /* In "operator<<int>" the second angle opens the template arguments. */
    if (starts_with(sign, with_angle[i]) && !is_word_character(sign[length]))
      return strlen(word) + length;
  }
  return strlen(word) + strcspn(sign, "<(");
}

static const char *past_qualifiers(const char *text) {
  static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
  for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
    if (starts_with(text, qualifiers[i]))
      text += strlen(qualifiers[i]);
  return text;
}

const char *brief_name(struct arena *arena, const char *full) {
  if (!strchr(full, '('))
    return full;
  char *brief = arena_array(arena, strlen(full) + 1, 1);
  char *end = brief;
  for (const char *at = full; *at;) {
    const char *next = strchr("<([{", *at) ? past_group(at) : at + 1;
    if (!next)
      return full;
    if (is_word_character(*at)) {
      next = at + operator_length(at);
      while (is_word_character(*next))
        next++;
      end = mempcpy(end, at, (size_t)(next - at));
    } else if (starts_with(at, anonymous)) {
      next = at + strlen(anonymous);
    } else if (*at == ' ') { /* What came before was the return type. */
      end = brief;
    } else if (*at == '(') {
      next = past_qualifiers(next);
      if (starts_with(next, " (.")) /* The suffix of a clone. */
        break;
    } else if (*at == '<' && next - at > KEPT_ARGUMENTS_LENGTH + 2) {
      end = stpcpy(end, "<...>");
    } else if (!starts_with(at, "[abi:")) {
      end = mempcpy(end, at, (size_t)(next - at));
    }
    at = next;
  }
  *end = 0;
  return end > brief ? brief : full;
}
