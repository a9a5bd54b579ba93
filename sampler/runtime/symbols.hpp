#pragma once

#include <atomic>

namespace laggard::runtime {

/// The definition that the program would use without Laggard, or null. It also finds those in
/// libraries that were loaded with RTLD_LOCAL.
[[gnu::cold]] void* find_symbol(const char* name);

[[gnu::cold]] void* find_and_cache_symbol(const char* name, std::atomic<void*>& cache);

inline void* cached_symbol(const char* name, std::atomic<void*>& cache) {
  void* const address = cache.load(std::memory_order_relaxed);
  return address != nullptr ? address : find_and_cache_symbol(name, cache);
}

}  // namespace laggard::runtime

#define LAGGARD_SYMBOL(name)                                \
  ([] {                                                     \
    static std::atomic<void*> cache;                        \
    return ::laggard::runtime::cached_symbol(#name, cache); \
  }())
