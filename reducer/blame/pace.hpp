#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "reducer/blame/trails.hpp"
#include "reducer/model/window.hpp"
#include "reducer/waits/standing.hpp"

namespace laggard {

/// In a pipeline or a halo exchange, the rank that others wait for is often at work, and late only
/// because it had to wait before. Such ranks learn from their culprits who sets the pace, a node
/// further with each window, and the blame goes there. This rests on the ranks' exact useful times,
/// so it holds however few the ticks and however many the ranks in between.
class Pace {
 public:
  void set_shares(RankId rank, float useful_share, float steady_share);
  [[nodiscard]] const Standings& standings() const { return own_; }

  /// Replaces each culprit that only kept pace. `heard` has the culprits on other nodes.
  void pass_blame_on(JudgedWindow& judged, const Standings& heard);
  /// Forgets pacers whose trails show that they now wait like the rest.
  void check_pacers(const Trails& trails, const Window& window);

 private:
  struct Waiter {
    RankId rank = kNoRank;
    double share = 0;  ///< of the window's ticks
    std::unordered_map<RankId, double> culprits;
  };

  std::vector<Waiter> waiters_in(const JudgedWindow& judged);
  bool learn_pacer(const Waiter& waiter, const Standings& heard);
  [[nodiscard]] const Standing& standing_of(RankId rank, const Standings& heard) const;

  Standings own_;
  std::unordered_map<RankId, double> waiting_shares_;  ///< a moving mean
};

}  // namespace laggard
