#pragma once

#include <unordered_map>

#include "reducer/model/ids.hpp"

namespace laggard {

/// How busy a rank is, and whose pace it keeps. It travels with the rank's name along a chain.
struct Standing {
  float useful_share = 0;  ///< of the window
  float steady_share = 0;  ///< the least of the last few windows
  RankId pacer = kNoRank;  ///< a busier rank, for which this one keeps waiting in the end
  float pacer_share = 0;   ///< the pacer's steady share
};

using Standings = std::unordered_map<RankId, Standing>;

}  // namespace laggard
