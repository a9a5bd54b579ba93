#pragma once

#include <string_view>

namespace laggard {

/// Writes to standard output at once, and throws if that fails.
void print(std::string_view bytes);

}  // namespace laggard
