#pragma once

#include <filesystem>

#include "reducer/model/profile.pb.h"

namespace laggard {

/// Writes the timeline as `folder`/traces.otf2, and never over another. Throws std::runtime_error.
void write_otf2(const Profile& profile, const std::filesystem::path& folder);

}  // namespace laggard
