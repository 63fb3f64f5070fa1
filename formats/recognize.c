#include "formats/recognize.h"

#include "formats/base/cursor.h"
#include "formats/base/lines.h"
#include "formats/memprof_yaml/read.h"

/* Enough for the comments that may precede YAML. */
enum { HEAD_SIZE = 16 << 10 };

#define BYTES(text) {(const uint8_t *)(text), sizeof(text) - 1}

static const struct {
  struct bytes magic;
  bool (*recognize)(struct bytes head); /* For a format without a magic number. */
  struct input_format format;
} readable[] = {
    {BYTES("\x81rforpm\xff"),
     NULL,
     {INPUT_MEMPROF_RAW, FAMILY_HEAP, "memprof-raw", "raw MemProf profile"}},
    {BYTES("\xfflprofi\x81"),
     NULL,
     {INPUT_MEMPROF_INDEXED, FAMILY_HEAP, "memprof-indexed", "indexed profile"}},
    {BYTES("PERFILE2"),
     NULL,
     {INPUT_PERF_DATA, FAMILY_SAMPLES, "perf-data", "perf.data recording"}},
    {BYTES(""),
     memprof_yaml_recognize,
     {INPUT_MEMPROF_YAML, FAMILY_HEAP, "memprof-yaml", "MemProf profile in YAML"}},
};

#define INDEX_IT_FIRST "index it first: llvm-profdata merge FILE -o pgo.profdata"
#define UTF_16 "is UTF-16 text, but no profile in YAML; copy a binary profile without converting it"
#define TEXT_REPORT                                                                                \
  "is MemProf's text report, which cannot be converted; run the program again without "            \
  "print_text=1 in MEMPROF_OPTIONS"

/* What people give us by mistake. */
static const struct {
  struct bytes magic;
  const char *message;
} unreadable[] = {
    {BYTES("Recorded MIBs"), TEXT_REPORT},
    {BYTES("Memory allocation stack id"), TEXT_REPORT},
    {BYTES("MIB:"), TEXT_REPORT},
    {BYTES("\x81rforpl\xff"), "is a raw instrumentation profile; " INDEX_IT_FIRST},
    {BYTES("\x81Rforpl\xff"), "is a raw instrumentation profile; " INDEX_IT_FIRST},
    {BYTES("# IR level"), "is an instrumentation profile in text form; " INDEX_IT_FIRST},
    {BYTES(":ir"), "is an instrumentation profile in text form; " INDEX_IT_FIRST},
    {BYTES("\xffmprofr\x81"), "is a big-endian raw MemProf profile, which profconv does not read; "
                              "record it on a little-endian machine"},
    {BYTES("\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8"),
     "is an LLVM sample profile; give the perf.data that it was made from, or use llvm-profdata "
     "merge --sample"},
    {BYTES("2ELIFREP"),
     "is a big-endian perf.data (2ELIFREP), which profconv does not read; record "
     "it on a little-endian machine"},
    {BYTES("PERFFILE"), "is a perf.data of the first kind (PERFFILE); record it with a newer perf"},
    {BYTES("\x7f"
           "ELF"),
     "is an ELF file, not a profile; name a binary with --profiled-binary"},
    {BYTES("\x1f\x8b"), "is compressed with gzip; decompress it, or use zstd"},
    {BYTES("\xfd"
           "7zXZ"),
     "is compressed with xz; decompress it, or use zstd"},
    {BYTES("\xff\xfe"), UTF_16},
    {BYTES("\xfe\xff"), UTF_16},
};

static bool starts_with(struct bytes bytes, struct bytes prefix) {
  return bytes.size >= prefix.size && memcmp(bytes.data, prefix.data, prefix.size) == 0;
}

static struct error *explain(struct bytes head) {
  if (!head.size)
    return error_create("is empty; a program writes its profile as it exits, so check that it "
                        "ended normally and that its disk has room");
  for (size_t i = 0; i < COUNT_OF(unreadable); i++)
    if (starts_with(text_trimmed(text_without_bom(head)), unreadable[i].magic))
      return error_create("%s", unreadable[i].message);
  for (size_t i = 0; i < COUNT_OF(readable); i++)
    if (starts_with(readable[i].magic, head))
      return error_create("is cut short after %zu bytes; record or copy it again", head.size);
  return error_create("is not a profile that profconv reads; give a MemProf profile (raw, indexed "
                      "or YAML) or a perf.data");
}

struct error *recognize_input(struct stream *stream, const struct input_format **format) {
  struct bytes head = stream_peek(stream, HEAD_SIZE);
  for (size_t i = 0; i < COUNT_OF(readable); i++) {
    if (readable[i].recognize ? readable[i].recognize(head)
                              : starts_with(head, readable[i].magic)) {
      *format = &readable[i].format;
      return NULL;
    }
  }
  struct error *err = stream_take_error(stream);
  return err ? err : explain(head);
}
