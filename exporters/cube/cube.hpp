#pragma once

#include <string>

#include "reducer/analysis/analysis.hpp"

namespace laggard {

/// The contents of a .cubex file. Throws std::runtime_error.
std::string to_cube(const Profile& profile, const Analysis& analysis);

}  // namespace laggard
