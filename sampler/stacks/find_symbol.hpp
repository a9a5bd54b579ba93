#pragma once

#include <dlfcn.h>

namespace laggard::stacks {

template <typename Function>
bool find_symbol(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace laggard::stacks
