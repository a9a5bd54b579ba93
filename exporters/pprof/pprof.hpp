#pragma once

#include <string>

#include "reducer/analysis/analysis.hpp"

namespace laggard {

/// Gzipped, as pprof itself writes it.
std::string to_pprof(const Profile& profile, const Analysis& analysis);

}  // namespace laggard
