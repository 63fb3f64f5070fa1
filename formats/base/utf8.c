#include "formats/base/utf8.h"

size_t utf8_decode(const char *text, uint32_t *character) {
  static const uint32_t least_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
  const uint8_t *bytes = (const uint8_t *)text;
  *character = bytes[0];
  if (bytes[0] < 0x80)
    return 1;
  size_t size = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
  if (size < 2 || size > 4)
    return 0;
  uint32_t value = bytes[0] & (0x7fU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    value = value << 6 | (bytes[i] & 0x3fU);
  }
  *character = value;
  bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
  return value < least_of_size[size] || value > 0x10ffff || is_surrogate ? 0 : size;
}
