#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "reducer/node/host.hpp"
#include "reducer/node/tick_rate.hpp"
#include "reducer/node/window_analysis.hpp"
#include "reducer/timeline/episode_picker.hpp"
#include "reducer/tree/clock_aligner.hpp"
#include "reducer/tree/live_profile.hpp"

namespace laggard {

struct ReducerSettings {
  Job job;
  std::string host_name;
  int fan_out = 16;
  unsigned max_tick_level = 0;
};

/// One agent's part in the rounds of the tree. At the end of each window all agents wake and
/// analyse it together, reports rise to the root, and its orders come down and send them back to
/// sleep. Every step has a deadline, and none blocks.
class Reducer {
 public:
  Reducer(const ReducerSettings& settings, Host& host, Transport& transport, const Names& names);

  /// Does what is due, and returns how long until it should be called again.
  Nanos poll();
  void request_stop();
  [[nodiscard]] bool is_finished() const { return phase_ == Phase::finished; }

  /// The root's view of the job; it has no totals before the first report.
  [[nodiscard]] const Profile& live_profile() const { return merged_; }

 private:
  enum class Phase : std::uint8_t {
    aligning,
    asleep,
    analysing,
    awaiting_reports,
    awaiting_orders,
    awaiting_results,
    finished
  };

  struct Child {
    Nanos heard_at = 0;   ///< on the local clock
    wire::Report report;  ///< the latest, without its changes
    bool has_ended = false;
  };

  void take_messages();
  void take(AgentId from, wire::Envelope& envelope);
  void take_orders(const wire::Orders& orders);
  void take_finish(const wire::Finish& finish);

  bool step();
  bool align();
  bool wake();
  bool analyse();
  bool report();
  bool await_orders();
  bool gather_results();

  void observe(bool want_detail);
  void begin_window(Nanos end);
  void give_orders(const wire::Report& report);
  void close_window();
  void instruct_ranks();

  [[nodiscard]] std::set<AgentId> awaited_children() const;
  [[nodiscard]] bool should_finish();
  [[nodiscard]] bool is_checkpoint_due() const;
  [[nodiscard]] Nanos start_of(std::uint64_t window) const;
  [[nodiscard]] double round_elapsed() const;
  [[nodiscard]] Nanos time_to_next_poll();

  ReducerSettings settings_;
  Nanos interval_;
  Host& host_;
  Transport& transport_;
  const Names& names_;
  TreeShape shape_;
  Outbox outbox_;
  Directory directory_;
  Network network_;
  ClockAligner clock_;
  NodeState node_;
  LiveProfile live_;
  Profile merged_;
  EpisodePicker episodes_;

  Phase phase_ = Phase::aligning;
  std::uint64_t window_ = 0;  ///< being analysed, or else the next to be
  std::uint64_t windows_done_ = 0;
  std::optional<WindowAnalysis> analysis_;
  std::vector<std::pair<AgentId, wire::Exchange>> early_exchanges_;
  std::optional<TickRate> tick_rate_;
  std::optional<wire::Finish> finish_;
  std::map<AgentId, Child> children_;
  std::vector<Profile> results_;
  std::size_t ranks_known_ = 0;
  bool has_orders_ = false;
  bool job_has_ended_ = false;
  bool was_overrun_ = false;
  bool has_episode_ = false;

  // On the local clock.
  Nanos born_at_;
  Nanos round_began_at_ = 0;
  Nanos parent_heard_at_;
  Nanos observed_at_ = 0;
  Nanos stop_requested_at_ = kNever;

  Nanos ticks_began_ = 0;
};

}  // namespace laggard
