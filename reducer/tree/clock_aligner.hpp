#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <utility>

#include "reducer/tree/clock_fit.hpp"
#include "reducer/tree/outbox.hpp"
#include "reducer/tree/shape.hpp"

namespace laggard {

/// Follows the parent's clock through short bursts of round trips, and answers the children's.
class ClockAligner {
 public:
  ClockAligner(const TreeShape& shape, Outbox& outbox, std::function<Nanos()> local_time);

  /// Starts a burst, unless one is under way.
  void measure();
  void receive(AgentId from, const wire::ClockProbe& probe);

  [[nodiscard]] bool is_aligned() const { return shape_.is_root() || !readings_.empty(); }
  [[nodiscard]] bool is_measuring() const { return rounds_left_ > 0; }
  /// A round trip is only as exact as both ends are quick to notice a message.
  [[nodiscard]] bool expects_probe() const { return local_time_() < attentive_until_; }

  [[nodiscard]] const ClockFit& fit() const { return fit_; }
  [[nodiscard]] Nanos now() const { return fit_.to_job(local_time_()); }
  /// Whether the fit has changed since this was last asked.
  bool take_change() { return std::exchange(has_changed_, false); }

 private:
  void ask();
  void take_reply(const wire::ClockProbe& reply);
  void send_now(AgentId to, const wire::ClockProbe& probe);

  const TreeShape& shape_;
  Outbox& outbox_;
  std::function<Nanos()> local_time_;
  std::deque<ClockReading> readings_;
  ClockReading best_;
  ClockFit fit_;
  int rounds_left_ = 0;
  Nanos attentive_until_ = 0;
  bool has_changed_ = false;
};

}  // namespace laggard
