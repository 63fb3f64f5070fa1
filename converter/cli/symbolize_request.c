#include "converter/cli/symbolize_request.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static const char blanks[] = " \t\r";

bool request_parse_number(const char *text, uint64_t *number) {
  int base = 0;
  if (text[0] == '0' && (tolower(text[1]) == 'b' || text[1] == 'o')) {
    base = text[1] == 'o' ? 8 : 2;
    text += 2;
  }
  char *end;
  errno = 0;
  *number = strtoull(text, &end, base);
  return isdigit((unsigned char)*text) && !*end && !errno;
}

/* The next word, which may be in quotes. Empty at the end of the line. */
static char *next_word(char **rest) {
  char *word = *rest + strspn(*rest, blanks);
  char *end = *word == '"' || *word == '\'' ? strchr(word + 1, *word) : NULL;
  if (end)
    word++;
  else
    end = word + strcspn(word, blanks);
  *rest = *end ? end + 1 : end;
  *end = '\0';
  return word;
}

static bool skip_prefix(char **rest, const char *prefix) {
  bool found = strncmp(*rest, prefix, strlen(prefix)) == 0;
  if (found)
    *rest += strlen(prefix);
  return found;
}

static struct error *parse_target(char *word, struct request *request) {
  if (request_parse_number(word, &request->addr)) {
    request->kind = REQUEST_ADDRESS;
    size_t length = strlen(word);
    bool is_padded =
        (length == 8 || length == 16) && strncmp(word, "00", 2) == 0 && request->addr >= 8;
    return is_padded ? error_create(
                           "'%s' is read as octal; if it is hexadecimal, write 0x before it", word)
                     : NULL;
  }
  if (isdigit((unsigned char)*word))
    return error_create("'%.40s' is not an address of up to 64 bits; write one in hexadecimal "
                        "with 0x before it",
                        word);
  char *plus = strchr(word, '+');
  if (plus && request_parse_number(plus + 1, &request->addr))
    *plus = '\0';
  else
    request->addr = 0;
  request->kind = REQUEST_SYMBOL;
  request->symbol = word;
  return NULL;
}

struct error *request_parse(char *line, bool names_module, struct request *request) {
  *request = (struct request){.kind = REQUEST_INVALID};
  if (!line[strspn(line, blanks)])
    return NULL;
  if (skip_prefix(&line, "DATA ") || skip_prefix(&line, "FRAME "))
    return error_create("DATA and FRAME requests are not supported; only code is looked up");
  skip_prefix(&line, "CODE ");
  if (names_module) {
    line += strspn(line, blanks);
    skip_prefix(&line, "FILE:");
    request->module_name = next_word(&line);
  }
  char *word = next_word(&line);
  if (*word)
    return parse_target(word, request);
  if (!names_module)
    return error_create("a line has no address");
  return error_create("'%.200s' is not a file followed by an address; give both, or name the file "
                      "with --obj",
                      request->module_name);
}
