#include "formats/model/function_guid.h"

#include "formats/base/cursor.h"

#include <md5.h>

/* Cuts `suffix` and what follows it off, if its final dot is the last one in the name. */
static size_t without_suffix(const char *name, size_t length, const char *suffix) {
  const char *dot = memrchr(name, '.', length);
  size_t end = dot ? (size_t)(dot - name) + 1 : 0;
  size_t size = strlen(suffix);
  return end >= size && memcmp(name + end - size, suffix, size) == 0 ? end - size : length;
}

size_t function_stem_length(const char *name) {
  return without_suffix(name, without_suffix(name, strlen(name), ".llvm."), ".part.");
}

uint64_t function_guid_of_text(const char *text, size_t length) {
  MD5_CTX md5;
  uint8_t digest[MD5_DIGEST_LENGTH];
  MD5Init(&md5);
  MD5Update(&md5, (const uint8_t *)text, length);
  MD5Final(digest, &md5);
  return load_le64(digest);
}

uint64_t function_guid(const char *name) {
  return function_guid_of_text(name, function_stem_length(name));
}
