#pragma once

#include <set>
#include <vector>

#include "reducer/blame/pace.hpp"
#include "reducer/blame/trails.hpp"
#include "reducer/node/node_profile.hpp"
#include "reducer/waits/judge.hpp"

namespace laggard {

/// What a node keeps from one window to the next.
struct NodeState {
  NodeRecords records;
  Trails trails;
  NodeProfile profile;
  Pace pace{};
};

/// Takes one window from the ranks' records to the node's profile: first who waited for whom, then
/// why. It goes on answering other agents after its own work is done.
class WindowAnalysis {
 public:
  WindowAnalysis(const Network& network, NodeState& node, Window window,
                 std::set<AgentId> awaited_children, Nanos clock_error);

  void receive(AgentId from, const wire::Exchange& exchange);
  /// `elapsed` is the share of its time that has gone; at 1 it is done, come what may.
  void advance(double elapsed, bool is_last);

  [[nodiscard]] bool is_done() const { return stage_ == Stage::done; }
  [[nodiscard]] const Window& window() const { return judge_.result().window; }
  [[nodiscard]] std::size_t traffic() const { return judge_.traffic(); }

 private:
  enum class Stage : std::uint8_t { judging, explaining, done };

  void count_waits();

  NodeState& node_;
  Judge judge_;
  std::vector<Span> spans_;
  Stage stage_ = Stage::judging;
};

}  // namespace laggard
