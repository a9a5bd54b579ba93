#pragma once

#include <vector>

#include "reducer/findings/finding.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// Notes on point-to-point traffic: its shape, floods of tiny messages, and a poor placement.
/// The first and the last need every row of the profile's `ranks` table.
std::vector<Finding> find_patterns(const Profile& profile);

}  // namespace laggard
