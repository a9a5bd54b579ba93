#pragma once

#include <cstdint>
#include <vector>

#include "reducer/model/window.hpp"

namespace laggard {

/// Consecutive ticks at which one thread was in one call, in one state, with one culprit.
struct Span {
  const JudgedThread* thread = nullptr;
  const Moment* moment = nullptr;  ///< the first
  bool stands_for_rank = false;
  Nanos first = 0;
  Nanos last = 0;
  double seconds = 0;          ///< of the rank's time
  double earlier_seconds = 0;  ///< before this window, and booked then as unattributed
  double variance = 0;
  PathId path = 0;  ///< the stack of the call, where a sample tells it

  [[nodiscard]] bool is_waiting() const { return moment->state == Moment::State::waiting; }
};

/// All spans in MPI, thread by thread and in order of time.
std::vector<Span> spans_of(const JudgedWindow& judged);

}  // namespace laggard
