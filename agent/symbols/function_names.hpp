#pragma once

#include <string>
#include <string_view>

namespace laggard {

/// Demangles C++ and gfortran's module procedures. The pieces that a compiler splits a function
/// into (`f.cold`, `f.constprop.0`, `f._omp_fn.1`) all get the function's name.
std::string readable_name(std::string_view symbol);

/// Whether a mangled name is of the C++ standard library.
bool is_standard_library_symbol(std::string_view symbol);

/// Whether a file is a header of the C or C++ library, or of the compiler.
bool is_standard_library_header(std::string_view path);

}  // namespace laggard
