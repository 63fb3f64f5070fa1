// A store of records that keeps two kinds of memory: a log that it hardly ever reads, and an index
// that it reads all the time.
#pragma once

#include <cstddef>

class Store {
public:
  explicit Store(std::size_t capacity);
  ~Store();
  Store(const Store &) = delete;
  Store &operator=(const Store &) = delete;

  void put(std::size_t key, long value);
  long get(std::size_t key) const;

private:
  std::size_t capacity_;
  long *index_;
  char *crash_log_;
};
