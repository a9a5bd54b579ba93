// How long the reducer waits, and for whom.

#include <algorithm>
#include <bit>

#include "reducer/node/reducer.hpp"
#include "reducer/node/schedule.hpp"

namespace laggard {

using namespace schedule;

// A child that has been silent for long is taken for dead, so that each round need not wait for it.
std::set<AgentId> Reducer::awaited_children() const {
  const Nanos since = round_began_at_ - 2 * interval_ - kSecond / 2;
  std::set<AgentId> awaited;
  for (const auto& [agent, child] : children_) {
    if (!child.has_ended && child.heard_at > since) {
      awaited.insert(agent);
    }
  }
  return awaited;
}

bool Reducer::should_finish() {
  const Nanos now = host_.local_time();
  if (shape_.is_root()) {
    const bool is_alone = children_.empty();
    return stop_requested_at_ != kNever || job_has_ended_ ||
           (is_alone && ranks_known_ > 0 && !host_.has_live_ranks());
  }
  const bool is_orphan = now - parent_heard_at_ > 2 * interval_ + kPatienceAtStart;
  return now - kPatienceAtStop > stop_requested_at_ ||
         (is_orphan && ranks_known_ > 0 && !host_.has_live_ranks());
}

// Early checkpoints come sooner, so that a young job can be looked at. Later ones are staggered.
bool Reducer::is_checkpoint_due() const {
  const double seconds = std::max(kCheckpointSeconds, transport_.size() / kCheckpointsPerSecond);
  const auto period = static_cast<std::uint64_t>(std::max(seconds / to_seconds(interval_), 1.0));
  const bool is_early = windows_done_ < period && std::has_single_bit(windows_done_ + 1) &&
                        transport_.size() <= kCheckpointsPerSecond &&
                        (windows_done_ == 0 || ranks_known_ <= kRanksWithCheapCheckpoints);
  return is_early || (window_ + shape_.self()) % period == 0;
}

Nanos Reducer::start_of(std::uint64_t window) const {
  return static_cast<Nanos>(window) * interval_;
}

double Reducer::round_elapsed() const {
  return static_cast<double>(host_.local_time() - round_began_at_) /
         static_cast<double>(finish_ ? kLastRound : std::min(interval_, kSecond));
}

Nanos Reducer::time_to_next_poll() {
  if (clock_.expects_probe()) {
    return 0;
  }
  const Nanos now = host_.local_time();
  const Nanos in_round = now - round_began_at_;
  if (clock_.is_measuring() && now - born_at_ < kAttentiveAtStart) {
    return kMillisecond / 2;
  }
  if (phase_ == Phase::aligning || transport_.is_busy()) {
    return kMillisecond;
  }
  if (phase_ != Phase::asleep) {
    // A chain of waits crosses one node with each beat. Should one be silent, beats get rarer.
    const bool is_urgent = clock_.is_measuring() && in_round < 50 * kMillisecond;
    return is_urgent ? kMillisecond / 2 : finish_ ? kMillisecond : 2 * kMillisecond + in_round / 32;
  }
  Nanos longest = kSecond;
  if (transport_.size() > 1) {
    // A node without work can afford to listen for the start and for the end.
    const bool is_idle = !host_.has_live_ranks() || now - born_at_ < kAttentiveAtStart;
    longest = is_idle ? 4 * kMillisecond : kSecond / 4;
  }
  return std::clamp<Nanos>(start_of(window_ + 1) + kSettleTime - clock_.now(), 1, longest);
}

}  // namespace laggard
