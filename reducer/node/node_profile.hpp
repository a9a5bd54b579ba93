#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <unordered_map>

#include "reducer/blame/critical_walk.hpp"
#include "reducer/blame/ledger.hpp"
#include "reducer/checks/check_recorder.hpp"
#include "reducer/node/call_totals.hpp"
#include "reducer/node/rank_totals.hpp"
#include "reducer/node/sample_totals.hpp"
#include "reducer/node/wait_totals.hpp"
#include "reducer/threads/thread_recorder.hpp"
#include "reducer/timeline/timeline_recorder.hpp"

namespace laggard {

/// Everything that a node has learned about its own ranks, as a profile.
class NodeProfile {
 public:
  NodeProfile(const Names& names, const std::string& host, std::size_t counter_count);

  /// The observations must stay as they are until the next call.
  void observe(std::span<const Observation> observations, Nanos now);
  void mark_interval() { ranks_.mark(observations_, observed_at_); }

  /// Counts a window's waits, and returns the culprits' trails that would explain them.
  std::vector<WantedTrail> add_waits(const JudgedWindow& judged, std::span<Span> spans);
  void explain_waits(const JudgedWindow& judged, std::span<const Span> spans, const Trails& trails,
                     bool is_last);
  void add_unjudged(double seconds) { waits_.add_unjudged(seconds); }
  void add_clock_error(Nanos error);

  [[nodiscard]] Profile profile(Extent extent);
  [[nodiscard]] const RankTotals& ranks() const { return ranks_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] TimelineRecorder& timeline() { return timeline_; }

 private:
  void write_names(Profile& profile, Extent extent);
  [[nodiscard]] double scale_of_waits(const Profile& profile) const;
  void write_causes(Profile& profile, Extent extent);
  void write_detail(Profile& profile);

  const Names& names_;
  std::span<const Observation> observations_;
  Nanos observed_at_ = 0;
  SampleTotals samples_;
  WaitTotals waits_;
  CallTotals calls_;
  RankTotals ranks_;
  Ledger ledger_;
  CriticalWalk critical_walk_;
  TimelineRecorder timeline_;
  CheckRecorder checks_;
  ThreadRecorder threads_;
  std::size_t functions_told_ = 0;
  std::size_t paths_told_ = 0;
  std::unordered_map<RowKey, Cause> causes_told_;
  double judged_seconds_ = 0;
  double ticks_ = 0;
  double clock_error_seconds_ = 0;
};

}  // namespace laggard
