#pragma once

#include <string_view>

#include "reducer/model/common.pb.h"

namespace laggard {

// These know the entry points of GCC's runtime, and of LLVM's and Intel's.

bool is_openmp_entry(std::string_view symbol);
bool starts_parallel_region(std::string_view symbol);

/// What a thread does that is inside this entry point, and in none of the program's code.
Activity activity_in_openmp(std::string_view symbol);

}  // namespace laggard
