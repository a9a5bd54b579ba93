#pragma once

#include <string>

#include "reducer/analysis/analysis.hpp"

namespace laggard {

/// One value a line, under the heading table,row,name,field,value.
std::string to_csv(const Profile& profile, const Analysis& analysis);

}  // namespace laggard
