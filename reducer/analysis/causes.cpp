#include "reducer/analysis/causes.hpp"

#include <cmath>
#include <map>
#include <span>

#include "reducer/analysis/figures.hpp"

namespace laggard {
namespace {

// Noise touches every rank a little. A real part is at least this much of the largest.
constexpr double kRealPartOfLargest = 0.2;
// If the listed culprits hold less of a cause than this, its list was cut short.
constexpr double kListedShareWhenWhole = 0.8;
constexpr double kMinorSecondsPerRank = 0.25;

using CauseRows = std::vector<const Cause*>;
using RankShares = google::protobuf::RepeatedPtrField<RankShare>;

struct FunctionCauses {
  CauseRows rows;
  double seconds = 0;
  double variance = 0;
};

struct Parts {
  RankSet real;
  double listed_seconds = 0;
};

double cost_of(const Cause* cause) {
  return cause->direct_seconds() + cause->propagated_seconds();
}

Parts parts_of(std::span<const Cause* const> rows, const RankShares& (Cause::*list)() const) {
  std::map<RankId, double> seconds_by_rank;
  Parts parts;
  double largest = 0;
  for (const Cause* row : rows) {
    for (const RankShare& share : (row->*list)()) {
      largest =
          std::max(largest, seconds_by_rank[static_cast<RankId>(share.rank())] += share.seconds());
      parts.listed_seconds += share.seconds();
    }
  }
  for (const auto& [rank, seconds] : seconds_by_rank) {
    if (seconds >= kRealPartOfLargest * largest) {
      parts.real.push_back(rank);
    }
  }
  return parts;
}

// A site's caller is unknown where a language binding lies in between, but a sampled stack has it.
std::string caller_of_wait(const ProfileIndex& index, const Cause& cause) {
  const FunctionId caller = index.site(cause.wait_site()).function();
  return index.function(caller != 0 ? caller : index.path(cause.wait_path()).owner()).name();
}

CauseSummary summarise_cause(const ProfileIndex& index, FunctionId function,
                             const FunctionCauses& group, const BlameScope& scope) {
  const Cause& dearest = **std::ranges::max_element(group.rows, {}, cost_of);
  Parts culprits = parts_of(group.rows, &Cause::culprits);
  CauseSummary cause{
      .function_id = function,
      .function = index.function_name(function),
      .path = dearest.path(),
      .ranks = std::move(culprits.real),
      .has_more_ranks = culprits.listed_seconds < kListedShareWhenWhole * group.seconds,
      .waiters = parts_of(group.rows, &Cause::waiters).real,
      .caused_wait_seconds = group.seconds,
      .error_seconds = std::sqrt(group.variance),
      .slowdown = {},
      .wait_call = index.site(dearest.wait_site()).call(),
      .wait_caller = caller_of_wait(index, dearest),
      .wait_kind = dearest.wait_kind(),
      .balanced_elapsed_seconds = balanced_elapsed(scope, group.seconds)};
  double blocked_seconds = 0;
  double on_culprits = 0;
  double on_waiters = 0;
  for (const Cause* row : group.rows) {
    cause.direct_seconds += row->direct_seconds();
    cause.propagated_seconds += row->propagated_seconds();
    blocked_seconds += row->blocked() ? cost_of(row) : 0;
    on_culprits += row->culprit_seconds();
    on_waiters += row->waiter_seconds();
  }
  cause.blocked = blocked_seconds > group.seconds / 2;
  if (on_waiters > 0) {
    cause.slowdown = on_culprits / on_waiters;
  }
  return cause;
}

bool is_at_least(const FunctionCauses& group, double seconds) {
  return group.seconds > kErrorsBeyondNoise * std::sqrt(group.variance) && group.seconds >= seconds;
}

}  // namespace

double balanced_elapsed(const BlameScope& scope, double wait_seconds) {
  return std::max(scope.elapsed_seconds - share_of(wait_seconds, scope.ranks),
                  std::min(scope.time.useful_seconds.mean, scope.elapsed_seconds));
}

Blame assign_blame(const ProfileIndex& index, const BlameScope& scope) {
  Blame blame;
  std::map<FunctionId, FunctionCauses> groups;
  for (const Cause& row : index.profile().causes()) {
    if (!scope.regions.empty() && !scope.regions.contains(row.region())) {
      continue;
    }
    const FunctionId function = index.owner_of(row.path());
    if (function == 0) {
      blame.unexplained_seconds += cost_of(&row);
      continue;
    }
    FunctionCauses& group = groups[function];
    group.rows.push_back(&row);
    group.seconds += cost_of(&row);
    group.variance += std::max(0.0, row.variance());
  }
  CauseRows minor_rows;
  for (const auto& [function, group] : groups) {
    if (is_at_least(group, kRealShare * scope.time.core_seconds)) {
      blame.causes.push_back(summarise_cause(index, function, group, scope));
      continue;
    }
    blame.minor_seconds += group.seconds;
    minor_rows.insert(minor_rows.end(), group.rows.begin(), group.rows.end());
    if (is_at_least(group, kMinorSecondsPerRank * scope.ranks)) {
      blame.minor_causes.push_back({index.function_name(function), group.seconds});
    }
  }
  if (blame.minor_seconds >= kRealShare * scope.time.core_seconds) {
    blame.minor_ranks = parts_of(minor_rows, &Cause::culprits).real;
  }
  sort_largest_first(blame.causes, &CauseSummary::caused_wait_seconds);
  return blame;
}

}  // namespace laggard
