#pragma once

#include <optional>

#include "reducer/findings/finding.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// Replays the ranks' first steps as an MPI library without buffers would run them, in which a send
/// waits for its receive and a collective for all members. A step whose counterpart was not logged
/// waits for nothing, so a replay can get stuck only in a true cycle.
std::optional<Finding> find_unsafe_sends(const Profile& profile);

}  // namespace laggard
