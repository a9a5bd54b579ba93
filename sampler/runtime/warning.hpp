#pragma once

#include <string>

namespace laggard::runtime {

/// Writes "laggard: MESSAGE" to standard error, unless another process of this run on this node
/// has written the same.
[[gnu::cold]] void warn_once(const std::string& message);

}  // namespace laggard::runtime
