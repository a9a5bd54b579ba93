#pragma once

#include <string>

#include "reducer/model/profile.pb.h"

namespace laggard {

/// One line for each sampled stack, with its microseconds summed over ranks and threads.
std::string to_folded(const Profile& profile);

}  // namespace laggard
