#include "formats/memprof_raw/section.h"

#include <inttypes.h>

struct error *raw_damaged(struct error *cause) {
  return error_advise(error_wrap(cause, "is damaged"),
                      "record it again, or copy it again in binary mode");
}

struct error *raw_cut_short(uint64_t offset) {
  return error_create("is cut short after %" PRIu64 " bytes; let the program finish writing it, "
                      "with room on its disk, or copy it again",
                      offset);
}

static bool fail(struct raw_section *section, struct error *err) {
  if (section->error)
    error_destroy(err);
  else
    section->error = err;
  section->at.failed = true;
  return false;
}

void raw_section_fail(struct raw_section *section, struct error *cause) {
  fail(section, raw_damaged(error_wrap(cause, "%s section, near offset %#" PRIx64, section->name,
                                       raw_section_offset(section))));
}

uint64_t raw_section_offset(const struct raw_section *section) {
  return stream_offset(section->stream) + section->at.pos;
}

bool raw_section_refill(struct raw_section *section, uint64_t size) {
  if (section->error)
    return false;
  uint64_t offset = raw_section_offset(section);
  uint64_t room = section->end - offset;
  if (size > room) {
    raw_section_fail(
        section,
        error_create("an entry needs %" PRIu64 " bytes, but %" PRIu64 " are left", size, room));
    return false;
  }
  stream_skip(section->stream, section->at.pos);
  struct bytes window = stream_peek(section->stream, size);
  section->at = cursor_over((struct bytes){window.data, MIN(window.size, room)});
  return window.size >= size || fail(section, raw_cut_short(offset + window.size));
}

uint64_t raw_section_open(struct raw_section *section, struct stream *stream, const char *name,
                          uint64_t start, uint64_t end, size_t entry_size) {
  *section = (struct raw_section){.stream = stream, .name = name, .end = end};
  if (!stream_seek(stream, start))
    fail(section, raw_cut_short(stream_offset(stream)));
  const uint8_t *bytes = raw_section_take(section, sizeof(uint64_t));
  if (!bytes)
    return 0;
  uint64_t count = load_le64(bytes);
  uint64_t room = (end - raw_section_offset(section)) / entry_size;
  if (count <= room)
    return count;
  raw_section_fail(section,
                   error_create("%" PRIu64 " entries, but room for only %" PRIu64, count, room));
  return 0;
}

struct error *raw_section_close(struct raw_section *section) {
  if (!section->error && !stream_seek(section->stream, section->end))
    return raw_cut_short(stream_offset(section->stream));
  return section->error;
}
