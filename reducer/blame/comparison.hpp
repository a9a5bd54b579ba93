#pragma once

#include <unordered_map>
#include <vector>

#include "reducer/blame/trail.hpp"

namespace laggard {

/// Sampled seconds on both sides of a comparison.
struct Sides {
  double culprit = 0;
  double waiter = 0;

  [[nodiscard]] double excess() const { return culprit - waiter; }
  Sides& operator+=(const Sides& other) {
    culprit += other.culprit;
    waiter += other.waiter;
    return *this;
  }
};

struct PathShare {
  PathId path = 0;
  bool blocked = false;
  double share = 0;        ///< of the waiting
  Sides function;          ///< this path's part of its function's time
  double share_error = 0;  ///< from the few samples that the share rests on
};

struct Explanation {
  std::vector<PathShare> paths;
  double passed_on = 0;  ///< the share that the culprit only handed on, having waited itself
};

/// A culprit's time against a waiter's, over the same stretches. Summing first and subtracting
/// afterwards lets the noise of single stretches cancel.
class Comparison {
 public:
  void add_stretch(const Trail& culprit, RankId culprit_rank, const Trail& waiter, Nanos from,
                   Nanos to);
  void merge(const Comparison& other);
  [[nodiscard]] Explanation explanation() const;

 private:
  struct PathSides {
    PathId path = 0;
    bool blocked = false;
    Sides seconds;
  };

  struct FunctionSides {
    Sides seconds;
    double variance = 0;
    std::vector<PathSides> paths;

    void add(const PathSides& path, double path_variance);
    [[nodiscard]] bool is_beyond_noise() const;
  };

  static void share_among_paths(const FunctionSides& function, double share, double share_error,
                                Explanation& explanation);

  std::unordered_map<FunctionId, FunctionSides> functions_;
  double waited_seconds_ = 0;  ///< by the waiter, for this culprit
  Sides other_waits_;          ///< by each side, for anyone else
};

}  // namespace laggard
