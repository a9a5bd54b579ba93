#include "reducer/blame/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "reducer/blame/tally.hpp"

namespace laggard {
namespace {

constexpr std::size_t kMaxFunctions = 512;
constexpr std::size_t kMaxPathsPerFunction = 16;
constexpr double kStandardErrors = 3;

// Sampling cannot account for all of a wait: time off the CPU has no samples. An excess this large
// a part of the waiting is taken to explain it all.
constexpr double kEnoughToExplain = 0.5;

}  // namespace

void Comparison::FunctionSides::add(const PathSides& path, double path_variance) {
  seconds += path.seconds;
  variance += path_variance;
  const auto known = std::ranges::find_if(paths, [&](const PathSides& other) {
    return other.path == path.path && other.blocked == path.blocked;
  });
  if (known != paths.end()) {
    known->seconds += path.seconds;
  } else if (paths.size() < kMaxPathsPerFunction) {
    paths.push_back(path);
  } else {
    *std::ranges::min_element(paths, {}, [](const PathSides& other) {
      return other.seconds.culprit + other.seconds.waiter;
    }) = path;
  }
}

bool Comparison::FunctionSides::is_beyond_noise() const {
  return seconds.excess() > kStandardErrors * std::sqrt(variance);
}

void Comparison::add_stretch(const Trail& culprit, RankId culprit_rank, const Trail& waiter,
                             Nanos from, Nanos to) {
  for (const TrailSample& sample : culprit.samples(from, to)) {
    functions_[sample.function].add({sample.path, sample.blocked, {sample.seconds, 0}},
                                    sample.variance);
  }
  for (const TrailSample& sample : waiter.samples(from, to)) {
    functions_[sample.function].add({sample.path, sample.blocked, {0, sample.seconds}},
                                    sample.variance);
  }
  for (const TrailSpan& span : culprit.spans(from, to)) {
    other_waits_.culprit += span.culprit == kTransfer ? 0 : span.seconds;
  }
  for (const TrailSpan& span : waiter.spans(from, to)) {
    if (span.culprit != kTransfer) {
      (span.culprit == culprit_rank ? waited_seconds_ : other_waits_.waiter) += span.seconds;
    }
  }
  prune(functions_, kMaxFunctions, [](const FunctionSides& function) {
    return function.seconds.culprit + function.seconds.waiter;
  });
}

void Comparison::merge(const Comparison& other) {
  for (const auto& [id, function] : other.functions_) {
    FunctionSides& into = functions_[id];
    const Sides before = into.seconds;
    for (const PathSides& path : function.paths) {
      into.add(path, 0);
    }
    into.seconds = before;
    into.seconds += function.seconds;
    into.variance += function.variance;
  }
  waited_seconds_ += other.waited_seconds_;
  other_waits_ += other.other_waits_;
}

Explanation Comparison::explanation() const {
  double excess = 0;
  double variance = 0;
  for (const auto& [id, function] : functions_) {
    if (function.is_beyond_noise()) {
      excess += function.seconds.excess();
      variance += function.variance;
    }
  }
  Explanation explanation;
  double explained = 1;
  if (excess < kEnoughToExplain * waited_seconds_) {
    explained = excess / waited_seconds_;
    if (other_waits_.excess() >= kEnoughToExplain * waited_seconds_) {
      explanation.passed_on = 1 - explained;
    } else {
      explained /= kEnoughToExplain;
    }
  }
  for (const auto& [id, function] : functions_) {
    if (function.is_beyond_noise()) {
      const double share = function.seconds.excess() / excess;
      const double own = (1 - share) * (1 - share) * function.variance;
      const double others = share * share * std::max(variance - function.variance, 0.0);
      share_among_paths(function, explained * share, explained * std::sqrt(own + others) / excess,
                        explanation);
    }
  }
  return explanation;
}

void Comparison::share_among_paths(const FunctionSides& function, double share, double share_error,
                                   Explanation& explanation) {
  double excess = 0;
  for (const PathSides& path : function.paths) {
    excess += std::max(path.seconds.excess(), 0.0);
  }
  for (const PathSides& path : function.paths) {
    if (path.seconds.excess() > 0) {
      const double part = path.seconds.excess() / excess;
      explanation.paths.push_back(
          {path.path,
           path.blocked,
           share * part,
           {function.seconds.culprit * part, function.seconds.waiter * part},
           share_error * part});
    }
  }
}

}  // namespace laggard
