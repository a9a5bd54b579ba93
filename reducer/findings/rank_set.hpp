#pragma once

#include <string>
#include <vector>

#include "reducer/model/ids.hpp"

namespace laggard {

/// In any order; repeats count once.
using RankSet = std::vector<RankId>;

/// "0-3,8"
std::string format_ranks(RankSet ranks);

/// For sentences: "rank 3", "ranks 0-3,8", or "ranks 0,2,4,6 and 60 more".
std::string name_ranks(RankSet ranks);

}  // namespace laggard
