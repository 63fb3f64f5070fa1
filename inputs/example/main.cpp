// Usage: app [ROUNDS]
#include "store.h"

#include <cstdio>
#include <cstdlib>

int main(int argc, char **argv) {
  const long rounds = argc > 1 ? std::atol(argv[1]) : 100000;
  Store store(256);
  for (long round = 0; round < rounds; round++) {
    const auto key = static_cast<std::size_t>(round) * 7;
    store.put(key, (store.get(key + 1) + round) % 1000);
  }
  std::printf("checksum %ld\n", store.get(0));
}
