#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "exporters/cube/severities.hpp"

namespace laggard::cube {

struct Location {
  std::string name;
  std::string host;
  std::span<const RankSummary> ranks;
};

/// The ranks, or equal runs of them. A profile has no value for each call path on each rank, so a
/// path's amount is divided in the proportions that the ranks' own totals give.
class Locations {
 public:
  Locations(const Profile& profile, const Analysis& analysis, std::size_t most);

  [[nodiscard]] const std::vector<Location>& list() const { return locations_; }

  /// A share for each location; they add up to 1.
  std::vector<double> shares_of(const Split& split);

 private:
  struct FunctionRanks {
    double seconds = 0;                                               ///< on all ranks
    std::vector<std::pair<std::size_t, double>> seconds_by_location;  ///< a rank each, if listed
  };

  [[nodiscard]] std::vector<double> rank_weights(const Split& split) const;
  [[nodiscard]] std::vector<double> function_weights(FunctionId function) const;
  [[nodiscard]] std::vector<double> culprit_weights(const Cause& cause) const;

  std::vector<Location> locations_;
  std::unordered_map<RankId, std::size_t> location_of_rank_;
  std::unordered_map<FunctionId, FunctionRanks> functions_;
  std::map<std::pair<Split::By, WaitKind>, std::vector<double>> known_weights_;
};

}  // namespace laggard::cube
