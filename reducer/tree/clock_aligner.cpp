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
    : shape_(shape),
      outbox_(outbox),
      local_time_(std::move(local_time)),
      is_aligned_(shape.is_root()) {
  if (is_aligned_) {
    tell_children();
  }
}

void ClockAligner::measure() {
  if (shape_.is_root() || is_measuring()) {
    return;
  }
  best_ = {};
  rounds_left_ = kRounds;
  ask();
}

void ClockAligner::receive(AgentId from, const wire::ClockProbe& probe) {
  if (probe.answered_at() != 0) {
    take_reply(probe);
    return;
  }
  wire::ClockProbe reply = probe;
  reply.set_answered_at(local_time_());
  send_now(from, reply);
}

void ClockAligner::receive(const wire::ClockLine& line) {
  parent_fit_ = {line.anchor(), line.offset(), line.drift(), line.error(), line.drift_error()};
  refit();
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
  if (round_trip < best_.round_trip) {
    const Nanos halfway = reply.asked_at() + round_trip / 2;
    best_ = {halfway, reply.answered_at() - halfway, round_trip};
  }
  if (--rounds_left_ > 0) {
    ask();
    return;
  }
  readings_.push_back(best_);
  if (readings_.size() > kReadingsKept) {
    readings_.pop_front();
  }
  ++bursts_;
  refit();
}

void ClockAligner::refit() {
  if (parent_fit_ && !readings_.empty()) {
    fit_ = chain_fits(fit_clock(readings_), *parent_fit_);
    is_aligned_ = true;
    has_changed_ = true;
    tell_children();
  }
}

void ClockAligner::tell_children() {
  for (const AgentId child : shape_.children()) {
    wire::ClockLine& line = *outbox_.to(child).mutable_clock_line();
    line.set_anchor(fit_.anchor);
    line.set_offset(fit_.offset);
    line.set_drift(fit_.drift);
    line.set_error(fit_.error);
    line.set_drift_error(fit_.drift_error);
  }
}

void ClockAligner::send_now(AgentId to, const wire::ClockProbe& probe) {
  *outbox_.to(to).mutable_clock() = probe;
  outbox_.send_to(to);
  const bool ends_burst = probe.is_last() && probe.answered_at() != 0;
  attentive_until_ = ends_burst ? 0 : local_time_() + kAttention;
}

}  // namespace laggard
