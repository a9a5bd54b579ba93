#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reducer/waits/desk.hpp"
#include "reducer/waits/node_records.hpp"
#include "reducer/waits/rules.hpp"

namespace laggard {

/// Rules, for one window, on the needs that no counter shows: a lock, a write to a variable, and a
/// target's call into MPI. A waiter cannot know who else uses a target, so the marks of all of them
/// meet at the target's agent, and the waiter asks there.
class OneSided {
 public:
  OneSided(const Network& network, NodeRecords& records, const Window& window, Nanos clock_error);

  [[nodiscard]] static bool rules_on(const Need& need) {
    return need.from >= Need::From::any_holder;
  }

  void receive(AgentId from, const wire::Exchange& exchange);
  /// `elapsed` is the share of the time for judging that has gone.
  void advance(double elapsed);

  /// Empty until the marks and answers that it takes have come.
  std::optional<Ruling> rule(const Need& need, RankId waiter, const TickedCall& call,
                             std::uint32_t tick_index);

  [[nodiscard]] std::size_t traffic() const { return traffic_ + targets_.traffic(); }

 private:
  /// Of one lock: each rank's, in order of time.
  using Holds = std::map<RankId, std::vector<Mark>>;

  void send_marks();
  bool send(RankId rank, const Mark& mark);
  void file(RankId rank, const Mark& mark);
  [[nodiscard]] bool is_elsewhere(RankId rank) const;

  std::optional<wire::TargetAnswer> ask(const wire::TargetQuestion& question);
  std::optional<wire::TargetAnswer> answer(const wire::TargetQuestion& question);
  void find_holder(const wire::TargetQuestion& question, wire::TargetAnswer& answer) const;
  const std::vector<Nanos>& times_in_mpi(const RankRecords& target);
  [[nodiscard]] Ruling rule_on_writer(const Need& need, RankId waiter, const TickedCall& call,
                                      Nanos tick_time) const;

  const Network& network_;
  const NodeRecords& records_;
  const Window& window_;
  Nanos clock_error_;
  Desk<wire::TargetQuestion, wire::TargetAnswer> targets_;
  std::vector<std::pair<RankId, Mark>> unsent_;
  std::unordered_map<RowKey, Holds> holds_;
  std::map<std::pair<RowKey, Nanos>, RankId> writers_;
  std::unordered_map<RankId, std::vector<Nanos>> times_in_mpi_;
  bool has_all_marks_;
  std::size_t traffic_ = 0;
};

}  // namespace laggard
