#pragma once

#include <vector>

#include "agent/stacks/raw_sample.hpp"

namespace laggard {

/// One thread's time off the CPU. The kernel's totals say exactly how much there was, and looks at
/// the thread say where.
class BlockedTime {
 public:
  explicit BlockedTime(Nanos start) : last_look_(start) {}

  /// Whether the thread is worth frequent looks.
  [[nodiscard]] bool is_blocking() const { return is_blocking_; }

  void note_running(Nanos now);
  void note_blocked(RawSample sample);

  /// Appends the looks that found the thread blocked, sharing out `blocked` among them. What they
  /// cannot stand for is kept for later looks, unless this is the last call.
  void settle(Nanos blocked, Nanos elapsed, bool is_last, std::vector<RawSample>& samples);

  /// The same when the kernel's totals are gone.
  void settle_by_looks(std::vector<RawSample>& samples);

 private:
  [[nodiscard]] Nanos caught_time() const;

  std::vector<RawSample> caught_;
  Nanos last_look_;
  Nanos unplaced_ = 0;
  int looks_in_vain_ = 0;
  bool is_blocking_ = true;
};

}  // namespace laggard
