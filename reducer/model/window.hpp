#pragma once

#include <cstdint>
#include <vector>

#include "reducer/model/common.pb.h"
#include "reducer/model/ids.hpp"

namespace laggard {

struct TickTime {
  Tick tick = 0;
  Nanos time = 0;
};

/// One interval of the job's clock, with the ticks in it that all agents analyse.
struct Window {
  std::uint64_t number = 0;
  Nanos start = 0;
  Nanos end = 0;
  std::vector<TickTime> ticks;
  double tick_seconds = 0;  ///< the time that each tick stands for
};

/// What one thread was doing at one tick.
struct Moment {
  enum class State : std::uint8_t { outside_mpi, transferring, waiting, unattributed };
  State state = State::outside_mpi;
  bool wrong_order = false;
  WaitKind kind = LATE_SENDER;
  RankId partner = kNoRank;  ///< whom it waited for
  RankId culprit = kNoRank;  ///< the end of that chain, if it was found
  SiteId site = 0;           ///< 0 in an unattributed moment means that its records were lost
  RegionId region = 0;
  Nanos call_exit = 0;  ///< at most the window's end
};

struct JudgedThread {
  RankId rank = kNoRank;
  std::uint32_t thread = 0;
  double share = 1;  ///< of its rank's time
  /// Time in earlier windows that was unattributed until the call of the first moment ended.
  double earlier_seconds = 0;
  std::vector<Moment> moments;  ///< one for each tick of the window
};

/// A window after the waits in it were resolved. Each local rank has at least one thread here, and
/// its first stands for it.
struct JudgedWindow {
  Window window;
  std::vector<JudgedThread> threads;
};

}  // namespace laggard
