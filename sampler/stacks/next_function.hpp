#pragma once

#include <dlfcn.h>

#include <atomic>

namespace laggard::stacks {

/// The definition that one of our interposed functions hides.
template <typename Function>
class NextFunction {
 public:
  explicit constexpr NextFunction(const char* name) : name_(name) {}

  Function* get() {
    Function* function = function_.load(std::memory_order_relaxed);
    if (function == nullptr) {
      function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
      function_.store(function, std::memory_order_relaxed);
    }
    return function;
  }

 private:
  const char* name_;
  std::atomic<Function*> function_ = nullptr;
};

}  // namespace laggard::stacks

#define LAGGARD_INTERPOSED extern "C" [[gnu::visibility("default")]]
