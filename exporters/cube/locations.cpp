#include "exporters/cube/locations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace laggard::cube {
namespace {

double weight_of(const RankSummary& rank, const Split& split) {
  switch (split.by) {
    case Split::By::kRuntime:
      return rank.runtime_seconds;
    case Split::By::kWaitKind:
      return rank.waits.by_kind.at(split.kind);
    case Split::By::kUnattributed:
      return rank.waits.unattributed;
    case Split::By::kTransfer:
      return std::max(rank.mpi_seconds - rank.waits.total - rank.waits.unattributed, 0.0);
    default:
      return 1;
  }
}

}  // namespace

Locations::Locations(const Profile& profile, const Analysis& analysis, std::size_t most) {
  const std::span<const RankSummary> ranks = analysis.ranks;
  const std::size_t run = (ranks.size() + most - 1) / most;
  for (std::size_t first = 0; first < ranks.size(); first += run) {
    const auto members = ranks.subspan(first, std::min(run, ranks.size() - first));
    const RankSummary& front = members.front();
    const RankSummary& back = members.back();
    for (const RankSummary& member : members) {
      location_of_rank_[member.rank] = locations_.size();
    }
    locations_.push_back(
        {members.size() == 1 ? fmt::format("MPI Rank {}", front.rank)
                             : fmt::format("MPI Ranks {}-{}", front.rank, back.rank),
         front.host == back.host ? front.host : front.host + " to " + back.host, members});
  }
  if (locations_.empty()) {
    locations_.push_back({"All ranks", "all nodes", {}});
  }
  for (const FunctionSummary& function : analysis.functions) {
    functions_[function.id].seconds = function.self_seconds.sum;
  }
  for (const Rank& rank : profile.ranks()) {
    const std::size_t location = location_of_rank_[static_cast<RankId>(rank.rank())];
    for (const RankFunction& function : rank.functions()) {
      functions_[function.function()].seconds_by_location.emplace_back(location,
                                                                       function.seconds());
    }
  }
}

std::vector<double> Locations::shares_of(const Split& split) {
  std::vector<double> shares;
  if (split.by == Split::By::kFunction) {
    shares = function_weights(split.function);
  } else if (split.by == Split::By::kCulprits) {
    shares = culprit_weights(*split.cause);
  } else {
    std::vector<double>& known = known_weights_[{split.by, split.kind}];
    shares = known.empty() ? (known = rank_weights(split)) : known;
  }
  const double whole = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (!(whole > 0 && std::isfinite(whole))) {
    return split.by == Split::By::kEvenly ? std::vector{1.0} : shares_of({});
  }
  for (double& share : shares) {
    share /= whole;
  }
  return shares;
}

std::vector<double> Locations::rank_weights(const Split& split) const {
  std::vector<double> weights;
  weights.reserve(locations_.size());
  for (const Location& location : locations_) {
    weights.push_back(std::accumulate(
        location.ranks.begin(), location.ranks.end(), 0.0,
        [&](double sum, const RankSummary& rank) { return sum + weight_of(rank, split); }));
  }
  return weights;
}

// A rank lists only its largest functions. Those that do not list this one share the rest of it.
std::vector<double> Locations::function_weights(FunctionId function) const {
  std::vector<double> weights(locations_.size());
  const auto found = functions_.find(function);
  if (found == functions_.end()) {
    return weights;
  }
  const auto& [seconds, listed] = found->second;
  double rest = seconds;
  for (const auto& [location, rank_seconds] : listed) {
    rest -= rank_seconds;
  }
  const double unlisted = static_cast<double>(location_of_rank_.size()) - listed.size();
  const double each = unlisted > 0 ? std::max(rest, 0.0) / unlisted : 0;
  std::ranges::transform(locations_, weights.begin(),
                         [&](const Location& location) { return each * location.ranks.size(); });
  for (const auto& [location, rank_seconds] : listed) {
    weights[location] += rank_seconds - each;
  }
  return weights;
}

std::vector<double> Locations::culprit_weights(const Cause& cause) const {
  std::vector<double> weights(locations_.size());
  for (const RankShare& culprit : cause.culprits()) {
    if (const auto found = location_of_rank_.find(static_cast<RankId>(culprit.rank()));
        found != location_of_rank_.end()) {
      weights[found->second] += culprit.seconds();
    }
  }
  return weights;
}

}  // namespace laggard::cube
