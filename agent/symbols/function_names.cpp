#include "agent/symbols/function_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace laggard {

std::string readable_name(std::string_view symbol) {
  std::string name(symbol.substr(0, symbol.find_first_of(".@", 1)));
  if (name.starts_with("_Z")) {
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return demangled ? demangled.get() : name;
  }
  constexpr std::string_view kModuleMark = "_MOD_";
  if (const auto mark = name.find(kModuleMark, 2);
      name.starts_with("__") && mark != std::string::npos) {
    return name.replace(mark, kModuleMark.size(), "::").substr(2);
  }
  return name;
}

bool is_standard_library_symbol(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) {
    return false;
  }
  // After the marks of local and nested names and the qualifiers comes the outermost scope.
  symbol.remove_prefix(std::min(symbol.find_first_not_of("ZNKVRO", 1), symbol.size()));
  return symbol.starts_with('S') || symbol.starts_with("9__gnu_cxx") ||
         symbol.starts_with("10__cxxabiv1");
}

bool is_standard_library_header(std::string_view path) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"/include/c++/", "/lib/gcc/", "/lib/clang/",
                                              "/usr/include/bits/", "-linux-gnu/bits/",
                                              "/usr/include/std"},
      [path](std::string_view part) { return path.find(part) != std::string_view::npos; });
}

}  // namespace laggard
