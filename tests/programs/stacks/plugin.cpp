// C++ code for a C program to load. It is built twice, with different names for its busy function.

#include <pthread.h>
#include <unistd.h>

#include <stdexcept>

namespace {

struct Counted {
  int* destroyed;
  ~Counted() { ++*destroyed; }
};

[[gnu::noinline]] void throw_from_depth(int depth, int* destroyed) {
  const Counted guard{destroyed};
  if (depth == 1) {
    throw std::runtime_error("expected");
  }
  if (depth > 1) {
    throw_from_depth(depth - 1, destroyed);
  }
}

}  // namespace

extern "C" {

int count_destructors_of_throw(int depth) {
  int destroyed = 0;
  try {
    throw_from_depth(depth, &destroyed);
  } catch (const std::runtime_error&) {
    return destroyed;
  }
  return -1;
}

void* exit_thread(void* destroyed) {
  const Counted guard{static_cast<int*>(destroyed)};
  pthread_exit(nullptr);
}

void* await_cancellation(void* destroyed) {
  const Counted guard{static_cast<int*>(destroyed)};
  for (;;) {
    usleep(10);
  }
}

#ifndef BUSY_FUNCTION
#define BUSY_FUNCTION busy_in_first
#endif
void BUSY_FUNCTION() {
  for (int step = 0; step < 1'000'000; ++step) {
    asm volatile("");
  }
}
}
