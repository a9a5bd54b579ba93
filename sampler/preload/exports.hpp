#pragma once

// Each exported MPI function is a few instructions that note its entry and jump to its target. The
// first call picks the target: the wrapper for the program's MPI library, or else the library.

#include "sampler/runtime/thread.hpp"

namespace laggard::preload {

struct Entry {
  const void* target;
  void* next;  ///< what the program would have called without Laggard
};

/// A wrapper must ask this before it does anything else.
inline void* next_function() {
  return static_cast<const Entry*>(runtime::this_thread.entry)->next;
}

}  // namespace laggard::preload

#define LAGGARD_FRAME static_cast<const std::uintptr_t*>(__builtin_frame_address(0))
