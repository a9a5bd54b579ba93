#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "reducer/blame/spans.hpp"
#include "reducer/blame/trail.hpp"
#include "reducer/model/observation.hpp"
#include "reducer/waits/judge.hpp"

namespace laggard {

struct WantedTrail {
  RankId rank = kNoRank;
  bool is_major = false;  ///< worth its whole history, since a step may be far longer than a window
};

/// The trails of the node's own ranks, and copies of those of their culprits elsewhere.
class Trails {
 public:
  explicit Trails(const Network& network) : network_(network) {}

  void add_samples(const Observation& observation, const Names& names);

  void begin_window(const Window& window);
  void receive(AgentId from, const wire::Exchange& exchange);
  /// Completes the own trails up to the window's end. Only then are they given to others.
  void add_spans(std::span<const Span> spans);
  void want(const std::vector<WantedTrail>& wanted);
  /// Returns whether all that is wanted has come.
  bool advance(const Judge& judge);

  /// Null unless it reaches the window's end.
  [[nodiscard]] const Trail* find(RankId rank) const;
  Trail& own(RankId rank) { return own_[rank].trail; }

 private:
  struct OwnTrail {
    Trail trail;
    std::uint32_t thread = 0;  ///< the one that stands for the rank
  };

  const wire::TrailAnswer* ask(const wire::TrailQuestion& question, const Judge& judge);

  const Network& network_;
  std::unordered_map<RankId, OwnTrail> own_;
  std::unordered_map<RankId, Trail> copies_;
  std::optional<Desk<wire::TrailQuestion, wire::TrailAnswer>> desk_;
  std::vector<wire::TrailQuestion> wanted_;
  Nanos start_ = 0;
  Nanos end_ = 0;
};

}  // namespace laggard
