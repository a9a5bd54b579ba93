#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <span>

#include "reducer/model/names.hpp"
#include "reducer/model/observation.hpp"
#include "reducer/model/timeline_rows.hpp"
#include "reducer/model/window.hpp"
#include "reducer/timeline/rank_track.hpp"

namespace laggard {

/// Keeps the timeline of one node's ranks, in memory that does not grow with the run.
class TimelineRecorder {
 public:
  /// How many windows back `keep_episode` can reach.
  static constexpr std::size_t kRecentWindows = 4;

  /// Takes an observation's `start` and `end`, before its samples. Without it, ticks before
  /// MPI_Init and after a rank's death would count as computing.
  void set_lifetime(RankId rank, Nanos start, Nanos end);

  void add_samples(RankId rank, std::span<const Sample> samples, const Names& names);
  void add_window(const JudgedWindow& judged);

  /// Does nothing if the window is no longer at hand or had no ticks.
  void keep_episode(std::uint64_t window_number, std::uint32_t slot);

  /// Replaces what `timeline` held.
  void write_to(Timeline& timeline) const;

 private:
  struct FunctionSample {
    Nanos time = 0;
    FunctionId function = 0;
  };

  struct RankRecord {
    RankTrack track;
    std::deque<FunctionSample> recent_samples;
  };

  static void add_recent_samples(const RankRecord& record, const Episode& episode, EpisodeRow& row);

  std::map<RankId, RankRecord> ranks_;
  std::array<Episode, kRecentWindows> recent_;
  std::size_t windows_seen_ = 0;
  std::map<std::uint32_t, Episode> kept_;
};

}  // namespace laggard
