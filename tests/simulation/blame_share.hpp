#pragma once

#include <algorithm>
#include <string_view>

#include "reducer/model/profile.pb.h"
#include "reducer/model/spread.hpp"

namespace laggard::simulation {

/// The share of all waiting that is blamed on a function; on that rank alone, if one is given.
inline double blame_share(const Profile& profile, std::string_view function,
                          RankId rank = kNoRank) {
  double seconds = 0;
  for (const Cause& cause : profile.causes()) {
    const auto path = std::ranges::find(profile.paths(), cause.path(), &CallPath::id);
    if (path == profile.paths().end() || path->owner() != id_of_text(function)) {
      continue;
    }
    if (rank == kNoRank) {
      seconds += cause.direct_seconds() + cause.propagated_seconds();
    }
    for (const RankShare& culprit : cause.culprits()) {
      seconds += static_cast<RankId>(culprit.rank()) == rank ? culprit.seconds() : 0;
    }
  }
  return seconds / total_of(profile.totals().waits());
}

}  // namespace laggard::simulation
