#include "reducer/node/window_analysis.hpp"

#include <utility>

namespace laggard {
namespace {

constexpr double kShareForJudging = 0.75;

Standings update_standings(NodeState& node) {
  std::size_t index = 0;
  for (const RankRecords& records : node.records.ranks()) {
    const UsefulShares shares = node.profile.ranks().useful_shares(index++);
    node.pace.set_shares(records.rank, static_cast<float>(shares.latest),
                         static_cast<float>(shares.least));
  }
  return node.pace.standings();
}

}  // namespace

WindowAnalysis::WindowAnalysis(const Network& network, NodeState& node, Window window,
                               std::set<AgentId> awaited_children, Nanos clock_error)
    : node_(node),
      judge_(network, node.records, update_standings(node), std::move(window),
             std::move(awaited_children), clock_error) {
  node_.trails.begin_window(judge_.result().window);
}

void WindowAnalysis::receive(AgentId from, const wire::Exchange& exchange) {
  judge_.receive(from, exchange);
  node_.trails.receive(from, exchange);
}

void WindowAnalysis::advance(double elapsed, bool is_last) {
  judge_.advance(elapsed / kShareForJudging);
  if (stage_ == Stage::judging && judge_.is_done()) {
    count_waits();
    stage_ = Stage::explaining;
  }
  const bool has_trails = node_.trails.advance(judge_);
  if (stage_ == Stage::explaining && (has_trails || elapsed >= 1)) {
    node_.profile.explain_waits(judge_.result(), spans_, node_.trails, is_last);
    node_.pace.check_pacers(node_.trails, window());
    stage_ = Stage::done;
  }
}

void WindowAnalysis::count_waits() {
  node_.pace.pass_blame_on(judge_.result(), judge_.standings());
  spans_ = spans_of(judge_.result());
  node_.trails.want(node_.profile.add_waits(judge_.result(), spans_));
  node_.trails.add_spans(spans_);
  for (const RankRecords& records : node_.records.ranks()) {
    node_.trails.own(records.rank).upstream = node_.profile.ledger().upstream_of(records.rank);
  }
  node_.records.forget_before(window().end);
}

}  // namespace laggard
