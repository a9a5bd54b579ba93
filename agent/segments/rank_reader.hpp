#pragma once

#include <sys/types.h>

#include <optional>

#include "agent/checks/board_reader.hpp"
#include "agent/segments/call_reader.hpp"
#include "agent/segments/channel_reader.hpp"
#include "agent/segments/mark_reader.hpp"
#include "agent/segments/places.hpp"
#include "reducer/model/observation.hpp"

namespace laggard {

/// Turns one rank's segment into observations. It trusts nothing in the segment.
class RankReader {
 public:
  RankReader(segment::Segment& shared, pid_t pid, Names& names, NodeStacks& node);

  /// An observation that names the rank, once it is past MPI_Init.
  [[nodiscard]] std::optional<Observation> introduce(const ClockMap& clock);

  /// `gone_since` is when the process was found to have ended.
  void read(const segment::Schedule& schedule, std::optional<Cycles> gone_since, bool want_detail,
            Observation& into);

  /// The cumulative figures alone, as they stand at `now`.
  void read_totals(const ClockMap& clock, Cycles now, bool has_gone, Observation& into);
  void read_partners(Observation& into) const;

  Nanos look_at_blocked_threads(const ClockMap& clock) {
    return places_.stacks().look_at_blocked_threads(clock);
  }

 private:
  /// Returns the end of the measured time.
  Cycles read_life(const ClockMap& clock, Cycles now, bool has_gone, Observation& into);
  /// Returns all threads' time in MPI.
  Cycles read_sites(const ClockMap& clock, Cycles end, Observation& into);
  void read_regions(const ClockMap& clock, segment::RegionClock now, Observation& into);
  void read_checks(Observation& into);

  segment::Segment& shared_;
  pid_t pid_;
  Places places_;
  CallReader calls_;
  ChannelReader channels_;
  MarkReader marks_;
  BoardReader board_;
  Cycles start_ = 0;
  std::optional<Cycles> end_;
  Cycles mpi_cycles_ = 0;
  bool has_read_last_words_ = false;
};

}  // namespace laggard
