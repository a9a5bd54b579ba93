#pragma once

#include <string>

#include "reducer/analysis/analysis.hpp"

namespace laggard {

/// One page that needs no network and no other file.
std::string to_html(const Profile& profile, const Analysis& analysis);

}  // namespace laggard
