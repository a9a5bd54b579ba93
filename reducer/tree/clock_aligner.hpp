#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <utility>

#include "reducer/tree/clock_fit.hpp"
#include "reducer/tree/outbox.hpp"
#include "reducer/tree/shape.hpp"

namespace laggard {

/// Follows the parent's clock through short bursts of round trips, and answers the children's.
/// It fits the parent's own clock, which never jumps, and adds the parent's latest fit to that.
class ClockAligner {
 public:
  ClockAligner(const TreeShape& shape, Outbox& outbox, std::function<Nanos()> local_time);

  /// Starts a burst, unless one is under way.
  void measure();
  void receive(AgentId from, const wire::ClockProbe& probe);
  void receive(const wire::ClockLine& line);

  [[nodiscard]] bool is_aligned() const { return is_aligned_; }
  [[nodiscard]] bool is_measuring() const { return rounds_left_ > 0; }
  /// A round trip is only as exact as both ends are quick to notice a message.
  [[nodiscard]] bool expects_probe() const { return local_time_() < attentive_until_; }

  [[nodiscard]] std::size_t bursts() const { return bursts_; }
  [[nodiscard]] Nanos error() const { return fit_.error_at(local_time_()); }
  [[nodiscard]] const ClockFit& fit() const { return fit_; }
  [[nodiscard]] Nanos now() const { return fit_.to_job(local_time_()); }
  /// Whether the fit has changed since this was last asked.
  bool take_change() { return std::exchange(has_changed_, false); }

 private:
  void ask();
  void refit();
  void tell_children();
  void take_reply(const wire::ClockProbe& reply);
  void send_now(AgentId to, const wire::ClockProbe& probe);

  const TreeShape& shape_;
  Outbox& outbox_;
  std::function<Nanos()> local_time_;
  std::deque<ClockReading> readings_;
  ClockReading best_;
  std::optional<ClockFit> parent_fit_;
  ClockFit fit_;
  bool is_aligned_;
  std::size_t bursts_ = 0;
  int rounds_left_ = 0;
  Nanos attentive_until_ = 0;
  bool has_changed_ = false;
};

}  // namespace laggard
