#include "formats/base/memory.h"
#include "formats/base/output.h"
#include "formats/base/stream.h"
#include "unittests/test.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = 200000 };

/* Each 64-bit word is a function of its own offset. */
static uint64_t word_at(uint64_t offset) {
  return test_random(&offset) % 1000;
}

static void write_words(const char *path) {
  struct output out;
  assert_ok(output_open(&out, path));
  for (uint64_t i = 0; i < WORDS; i++)
    output_u64(&out, word_at(i * 8));
  assert_ok(output_commit(&out));
}

static void check_random_access(const char *path) {
  struct stream *stream = NULL;
  assert_ok(stream_open(path, &stream));
  stream_peek(stream, 50000);
  assert_ok(stream_make_seekable(stream));
  uint64_t seed = 1;
  for (int i = 0; i < 40; i++) {
    uint64_t offset = test_random(&seed) % WORDS * 8;
    uint64_t left = ((uint64_t)WORDS * 8) - offset;
    size_t wanted = (1 + (test_random(&seed) % 40000)) * 8;
    ck_assert(stream_seek(stream, offset));
    struct bytes bytes = stream_peek(stream, wanted);
    size_t last = MIN(wanted, left) - 8;
    ck_assert(bytes.size >= last + 8 && bytes.size <= left);
    ck_assert_uint_eq(load_le64(bytes.data), word_at(offset));
    ck_assert_uint_eq(load_le64(bytes.data + last), word_at(offset + last));
  }
  ck_assert(stream_seek(stream, (uint64_t)WORDS * 8));
  ck_assert(!stream_skip(stream, 1));
  assert_ok(stream_take_error(stream));
  stream_close(stream);
}

TEST(stream_gives_the_same_bytes_from_files_and_pipes_plain_or_compressed) {
  test_enter_scratch_folder();
  const char *files[] = {"plain", "packed.zst"};
  const char *pipes[] = {"pipe", "pipe.zst"};
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    write_words(files[i]);
    check_random_access(files[i]);
    ck_assert_int_eq(mkfifo(pipes[i], 0600), 0);
    pid_t writer = fork();
    if (writer == 0) {
      write_words(pipes[i]);
      _exit(0);
    }
    check_random_access(pipes[i]);
    ck_assert_int_eq(waitpid(writer, NULL, 0), writer);
  }
}

static struct error *read_after_cutting(const char *path) {
  test_enter_scratch_folder();
  write_words(path);
  struct stream *stream = NULL;
  assert_ok(stream_open(path, &stream));
  ck_assert_int_eq(truncate(path, 100000), 0);
  stream_peek_all(stream);
  struct error *err = stream_take_error(stream);
  stream_close(stream);
  return err;
}

TEST(stream_notices_a_file_that_shrinks) {
  assert_error(read_after_cutting("plain"), "shrank while it was being read");
  assert_error(read_after_cutting("packed.zst"), "shrank while it was being read");
}

TEST(stream_refuses_to_hold_a_decompression_bomb) {
  test_enter_scratch_folder();
  struct output out;
  assert_ok(output_open(&out, "bomb.zst"));
  for (size_t size = 0; size < (size_t)2 * STREAM_FREE_WINDOW; size += 4096)
    memset(output_extend(&out, 4096), 0, 4096);
  assert_ok(output_commit(&out));
  struct stream *stream = NULL;
  assert_ok(stream_open("bomb.zst", &stream));
  ck_assert_uint_lt(stream_peek_all(stream).size, STREAM_FREE_WINDOW + (1 << 20));
  assert_error(stream_take_error(stream), "expands to over");
  stream_close(stream);
}
