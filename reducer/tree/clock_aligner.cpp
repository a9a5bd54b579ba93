#include "reducer/tree/clock_aligner.hpp"

#include <utility>

namespace laggard {
namespace {

constexpr int kRounds = 8;
constexpr std::size_t kReadingsKept = 8;
constexpr Nanos kAttention = 1'000'000;

}  // namespace

ClockAligner::ClockAligner(const TreeShape& shape, Outbox& outbox,
                           std::function<Nanos()> local_time)
    : shape_(shape), outbox_(outbox), local_time_(std::move(local_time)) {}

void ClockAligner::measure() {
  if (shape_.is_root() || is_measuring()) {
    return;
  }
  best_ = {};
  rounds_left_ = kRounds;
  ask();
}

void ClockAligner::receive(AgentId from, const wire::ClockProbe& probe) {
  if (probe.is_reply()) {
    take_reply(probe);
    return;
  }
  wire::ClockProbe reply = probe;
  reply.set_is_reply(true);
  reply.set_job_time(is_aligned() ? now() : 0);
  reply.set_error_ns(fit_.error);
  send_now(from, reply);
}

void ClockAligner::ask() {
  wire::ClockProbe probe;
  probe.set_is_last(rounds_left_ == 1);
  probe.set_asked_at(local_time_());
  send_now(shape_.parent(), probe);
}

void ClockAligner::take_reply(const wire::ClockProbe& reply) {
  const Nanos round_trip = local_time_() - reply.asked_at();
  attentive_until_ = 0;
  if (reply.job_time() == 0) {
    rounds_left_ = 0;
    return;
  }
  if (round_trip < best_.round_trip) {
    const Nanos halfway = reply.asked_at() + round_trip / 2;
    best_ = {halfway, reply.job_time() - halfway, round_trip, reply.error_ns()};
  }
  if (--rounds_left_ > 0) {
    ask();
    return;
  }
  readings_.push_back(best_);
  if (readings_.size() > kReadingsKept) {
    readings_.pop_front();
  }
  fit_ = fit_clock(readings_);
  has_changed_ = true;
}

void ClockAligner::send_now(AgentId to, const wire::ClockProbe& probe) {
  *outbox_.to(to).mutable_clock() = probe;
  outbox_.send_to(to);
  const bool ends_burst = probe.is_reply() && (probe.is_last() || probe.job_time() == 0);
  attentive_until_ = ends_burst ? 0 : local_time_() + kAttention;
}

}  // namespace laggard
