#include "store.h"

Store::Store(std::size_t capacity) : capacity_(capacity) {
  index_ = new long[capacity]();
  crash_log_ = new char[1 << 20];
  crash_log_[0] = '\0';
}

Store::~Store() {
  delete[] index_;
  delete[] crash_log_;
}

void Store::put(std::size_t key, long value) {
  index_[key % capacity_] = value;
}

long Store::get(std::size_t key) const {
  return index_[key % capacity_];
}
