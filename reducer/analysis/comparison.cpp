#include "reducer/analysis/comparison.hpp"

#include <cmath>
#include <map>
#include <string_view>
#include <tuple>

#include "reducer/analysis/figures.hpp"

namespace laggard {
namespace {

// Two runs of one program differ by more than their sampling error, and a single pair cannot show
// by how much. So a change must also exceed these shares of the run and of the thing itself.
constexpr double kChangeShareOfRun = 0.01;
constexpr double kChangeShareOfItself = 0.05;
constexpr double kElapsedNoiseShare = 0.02;

struct Subject {
  std::string_view kind;
  std::string_view name;

  bool operator<(const Subject& other) const {
    return std::tie(kind, name) < std::tie(other.kind, other.name);
  }
};

struct Timings {
  double baseline_seconds = 0;
  double seconds = 0;
  double variance = 0;
};

// By name, since a rebuilt program's ids may differ.
void add_timings(const Analysis& analysis, bool per_rank, double Timings::*side,
                 std::map<Subject, Timings>& timings) {
  const double ranks = analysis.job.ranks_reporting;
  const double scale = per_rank ? share_of(1, ranks) : 1;
  for (const FunctionSummary& function : analysis.functions) {
    Timings& entry = timings[{"function", function.name}];
    entry.*side += function.self_seconds.sum * scale;
    entry.variance += std::pow(function.error_seconds * ranks * scale, 2);
  }
  for (const CallSummary& call : analysis.calls) {
    timings[{"mpi", call.call}].*side += call.seconds * scale;
  }
  for (const RegionSummary& region : analysis.regions) {
    timings[{"region", region.name}].*side += region.elapsed_seconds.sum * scale;
  }
}

std::vector<Change> list_changes(const Analysis& baseline, const Analysis& run, bool per_rank) {
  std::map<Subject, Timings> timings;
  add_timings(baseline, per_rank, &Timings::baseline_seconds, timings);
  add_timings(run, per_rank, &Timings::seconds, timings);
  const double whole = per_rank ? baseline.job.elapsed_seconds : baseline.time.core_seconds;
  std::vector<Change> changes;
  for (const auto& [subject, timing] : timings) {
    const double error = std::sqrt(timing.variance);
    if (std::abs(timing.seconds - timing.baseline_seconds) >
        std::max({kErrorsBeyondNoise * error, kChangeShareOfRun * whole,
                  kChangeShareOfItself * timing.baseline_seconds})) {
      changes.push_back({std::string(subject.kind), std::string(subject.name),
                         timing.baseline_seconds, timing.seconds, error});
    }
  }
  sort_largest_first(changes, [](const Change& change) {
    return std::abs(change.seconds - change.baseline_seconds);
  });
  return changes;
}

std::optional<double> quotient(double dividend, double divisor) {
  return dividend > 0 && divisor > 0 ? std::optional(dividend / divisor) : std::nullopt;
}

double useful_on_all_ranks(const Analysis& analysis) {
  return analysis.time.useful_seconds.mean * analysis.job.ranks;
}

}  // namespace

std::vector<RunComparison> compare_runs(std::span<const NamedRun> runs,
                                        std::optional<double> tolerated_percent) {
  std::vector<RunComparison> comparisons;
  for (const NamedRun& run : runs) {
    const Analysis& baseline = runs.front().analysis;
    const JobSummary& before = baseline.job;
    const JobSummary& after = run.analysis.job;
    RunComparison& comparison = comparisons.emplace_back();
    comparison.run = &run;
    comparison.has_baseline_size = after.ranks == before.ranks;
    comparison.is_within_noise = std::abs(after.elapsed_seconds - before.elapsed_seconds) <=
                                 kElapsedNoiseShare * before.elapsed_seconds;
    comparison.speedup = quotient(before.elapsed_seconds, after.elapsed_seconds);
    comparison.scaling_efficiency =
        quotient(before.elapsed_seconds * before.ranks, after.elapsed_seconds * after.ranks);
    comparison.computation_scaling =
        quotient(useful_on_all_ranks(baseline), useful_on_all_ranks(run.analysis));
    if (&run == &runs.front()) {
      continue;
    }
    comparison.changes = list_changes(baseline, run.analysis, comparison.has_baseline_size);
    comparison.is_regression =
        tolerated_percent &&
        (before.state != Job::COMPLETED || after.state != Job::COMPLETED ||
         after.elapsed_seconds > before.elapsed_seconds * (1 + *tolerated_percent / 100));
  }
  return comparisons;
}

}  // namespace laggard
