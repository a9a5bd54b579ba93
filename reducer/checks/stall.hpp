#pragma once

#include <optional>

#include "reducer/findings/finding.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

/// No rank has made progress for a while, and some wait. It may only be a long computation or
/// transfer, so it is an error only if the job ended in it.
std::optional<Finding> find_stall(const ProfileIndex& index);

}  // namespace laggard
