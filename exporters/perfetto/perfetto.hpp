#pragma once

#include <string>

#include "reducer/model/profile.pb.h"

namespace laggard {

/// The timeline in Perfetto's own format. Throws std::runtime_error if the profile has none.
std::string to_perfetto(const Profile& profile);

}  // namespace laggard
