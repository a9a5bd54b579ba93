#pragma once

#include <algorithm>

#include "reducer/model/observation.hpp"

namespace laggard {

/// Keeps the sample that a rank took as it crashed, until it is known whether the rank died of it.
class CrashWitness {
 public:
  /// `signal` is 0 for an ordinary sample.
  void note(const Sample& sample, int signal) {
    // A handler that prints a backtrace often ends in abort, which is not the cause.
    if (signal != 0 && !is_dying()) {
      signal_ = signal;
      crash_ = {.time = sample.time, .path = sample.path, .activity = sample.activity};
    }
    // A rank is blocked while its core is written.
    latest_ = std::max(latest_, sample.activity == BLOCKED ? 0 : sample.time);
  }

  /// Gives a rank that died the signal as its end code, and that place as its last sample.
  void explain_death(Observation& observation) const {
    if (observation.state == RankState::died && is_dying()) {
      observation.end_code = signal_;
      observation.samples.push_back(crash_);
      observation.samples.back().time = std::max(latest_, crash_.time);
    }
  }

 private:
  /// One that computes on for longer has recovered.
  [[nodiscard]] bool is_dying() const {
    return signal_ != 0 && latest_ < crash_.time + to_nanos(2);
  }

  Sample crash_;
  Nanos latest_ = 0;
  int signal_ = 0;
};

}  // namespace laggard
