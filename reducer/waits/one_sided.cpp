#include "reducer/waits/one_sided.hpp"

#include <algorithm>
#include <iterator>

namespace laggard {
namespace {

/// Agents send their marks first of all, and nothing tells a target's agent how many will come.
constexpr double kMarksDeadline = 0.25;

/// A wait for a variable that is shorter than this found the value already there.
constexpr Nanos kShortestWaitForValue = 1000;

/// Two ranks that call MPI all the time often meet by chance in calls that are shorter than this.
constexpr Nanos kShortestWaitForProgress = 10'000;

RowKey place_of(std::uint64_t key, RankId target) {
  return combine_ids(key, target);
}

const Mark* hold_at(const std::vector<Mark>& holds, Nanos time) {
  const auto hold = std::ranges::upper_bound(holds, time, {}, &Mark::to);
  return hold != holds.end() && hold->from <= time ? &*hold : nullptr;
}

/// Whether something that happened at `time` can be what let the call end.
bool can_have_ended(const TickedCall& call, Nanos time, Nanos doubt) {
  return call.exit == kNever || time - std::min(doubt, (call.exit - call.enter) / 2) <= call.exit;
}

}  // namespace

OneSided::OneSided(const Network& network, NodeRecords& records, const Window& window,
                   Nanos clock_error)
    : network_(network),
      records_(records),
      window_(window),
      clock_error_(clock_error),
      targets_(network.outbox, window.number),
      has_all_marks_(!network.directory.may_be_elsewhere(0)) {
  for (const RankRecords& rank : records.ranks()) {
    for (const Mark& mark : rank.marks) {
      if (mark.kind != Mark::Kind::absence) {
        unsent_.emplace_back(rank.rank, mark);
      }
    }
  }
  send_marks();
}

// In a job's first window, the news of where a target runs may still be on its way.
void OneSided::send_marks() {
  std::erase_if(unsent_, [this](const auto& entry) { return send(entry.first, entry.second); });
}

bool OneSided::send(RankId rank, const Mark& mark) {
  if (!is_elsewhere(mark.target)) {
    file(rank, mark);
    return true;
  }
  const AgentId agent = network_.directory.agent_of(mark.target);
  if (agent == kNoAgent) {
    return false;
  }
  wire::SentMark& sent = *network_.outbox.exchange_with(agent, window_.number).add_marks();
  sent.set_rank(rank);
  sent.set_kind(static_cast<std::uint32_t>(mark.kind));
  sent.set_key(mark.key);
  sent.set_target(mark.target);
  sent.set_from(mark.from);
  sent.set_to(mark.to);
  ++traffic_;
  return true;
}

void OneSided::file(RankId rank, const Mark& mark) {
  const RowKey place = place_of(mark.key, mark.target);
  if (mark.kind == Mark::Kind::write) {
    writers_[{place, mark.to}] = rank;
  } else {
    holds_[place][rank].push_back(mark);
  }
}

bool OneSided::is_elsewhere(RankId rank) const {
  return records_.find(rank) == nullptr && network_.directory.may_be_elsewhere(rank);
}

void OneSided::receive(AgentId from, const wire::Exchange& exchange) {
  for (const wire::SentMark& sent : exchange.marks()) {
    file(sent.rank(),
         {static_cast<Mark::Kind>(sent.kind()), sent.key(), sent.target(), sent.from(), sent.to()});
  }
  traffic_ += exchange.marks_size();
  targets_.receive(from, exchange.target_questions(), exchange.target_answers());
}

void OneSided::advance(double elapsed) {
  send_marks();
  has_all_marks_ = has_all_marks_ || elapsed > kMarksDeadline;
  targets_.serve([this](const wire::TargetQuestion& question) { return answer(question); });
}

std::optional<Ruling> OneSided::rule(const Need& need, RankId waiter, const TickedCall& call,
                                     std::uint32_t tick_index) {
  const Nanos tick_time = window_.ticks[tick_index].time;
  if (need.from == Need::From::writer) {
    return has_all_marks_ ? std::optional(rule_on_writer(need, waiter, call, tick_time))
                          : std::nullopt;
  }
  const bool is_on_lock = need.from != Need::From::target;
  wire::TargetQuestion question;
  question.set_target(need.partner);
  question.set_tick_index(tick_index);
  if (is_on_lock) {
    question.set_waiter(waiter);
    question.set_lock(need.channel);
    question.set_is_exclusive(need.from == Need::From::any_holder);
  }
  const std::optional<wire::TargetAnswer> reply = ask(question);
  if (!reply) {
    return std::nullopt;
  }
  if (reply->target_in_mpi() == 0) {
    return Ruling{Ruling::Need::unknown};
  }
  if (is_on_lock) {
    // The holder may leave its call some time after it has let go.
    const bool was_held =
        reply->holder() != kNoRank && can_have_ended(call, reply->released(), kNever);
    return was_held ? Ruling{Ruling::Need::unmet, reply->holder(), reply->released()} : Ruling{};
  }
  // A call that ends before its target comes into MPI did not need it.
  const Nanos entry = reply->target_in_mpi();
  const bool was_awaited = entry > tick_time && entry - call.enter > kShortestWaitForProgress &&
                           can_have_ended(call, entry, clock_error_ + reply->clock_error());
  return was_awaited ? Ruling{Ruling::Need::unmet, need.partner, entry} : Ruling{};
}

Ruling OneSided::rule_on_writer(const Need& need, RankId waiter, const TickedCall& call,
                                Nanos tick_time) const {
  if (call.exit - call.enter < kShortestWaitForValue) {
    return {};
  }
  const Ruling nameless{Ruling::Need::unmet, kNoRank, call.exit};
  if (call.gave_up || call.exit == kNever) {
    return nameless;
  }
  const RowKey place = place_of(need.channel, waiter);
  const auto next = writers_.upper_bound({place, call.exit + 2 * clock_error_});
  if (next == writers_.begin()) {
    return nameless;
  }
  const auto& [write, writer] = *std::prev(next);
  if (write.first != place || write.second < call.enter) {
    return nameless;
  }
  // A rank's later writes up to the next tick leave no mark, so the awaited one came no earlier.
  return write.second < tick_time ? Ruling{} : Ruling{Ruling::Need::unmet, writer, write.second};
}

std::optional<wire::TargetAnswer> OneSided::ask(const wire::TargetQuestion& question) {
  if (!is_elsewhere(question.target())) {
    return answer(question);
  }
  return copy_if_known(
      targets_.ask(question, [&] { return network_.directory.agent_of(question.target()); }));
}

std::optional<wire::TargetAnswer> OneSided::answer(const wire::TargetQuestion& question) {
  wire::TargetAnswer found;
  const RankRecords* const target = records_.find(question.target());
  if (target == nullptr || question.tick_index() >= window_.ticks.size()) {
    return found;
  }
  if (question.lock() != 0) {
    if (!has_all_marks_) {
      return std::nullopt;
    }
    find_holder(question, found);
  }
  found.set_target_in_mpi(times_in_mpi(*target)[question.tick_index()]);
  found.set_clock_error(clock_error_);
  return found;
}

// A library may return from taking a lock before it has it. Of those who then seem to hold it, the
// one who asked first does.
void OneSided::find_holder(const wire::TargetQuestion& question, wire::TargetAnswer& answer) const {
  const Nanos time = window_.ticks[question.tick_index()].time;
  Nanos earliest = kNever;
  answer.set_holder(kNoRank);
  for (const RankId target : {question.target(), kNoRank}) {
    const auto lock = holds_.find(place_of(question.lock(), target));
    if (lock == holds_.end()) {
      continue;
    }
    for (const auto& [rank, holds] : lock->second) {
      const Mark* const hold = hold_at(holds, time);
      const bool is_own = rank == question.waiter();
      if (hold != nullptr && hold->from < earliest &&
          (is_own || question.is_exclusive() || hold->kind == Mark::Kind::exclusive_hold)) {
        earliest = hold->from;
        answer.set_holder(is_own ? kNoRank : rank);
        answer.set_released(hold->to);
      }
    }
  }
}

/// For each tick, the first time from then on at which the rank was in MPI; 0 if unknown.
const std::vector<Nanos>& OneSided::times_in_mpi(const RankRecords& target) {
  const auto [entry, is_new] = times_in_mpi_.try_emplace(target.rank, window_.ticks.size(), kNever);
  std::vector<Nanos>& times = entry->second;
  if (!is_new) {
    return times;
  }
  const auto ticks_before = [this](Nanos time) -> std::size_t {
    return std::ranges::lower_bound(window_.ticks, time, {}, &TickTime::time) -
           window_.ticks.begin();
  };
  const auto note_stay = [&](Nanos enter, Nanos exit) {
    const std::size_t first = ticks_before(enter);
    if (first > 0) {
      times[first - 1] = std::min(times[first - 1], enter);
    }
    for (std::size_t index = first, end = ticks_before(exit); index < end; ++index) {
      times[index] = window_.ticks[index].time;
    }
  };
  for (const TickedCall& call : target.calls) {
    note_stay(call.enter, call.exit);
  }
  for (const Mark& mark : target.marks) {
    if (mark.kind == Mark::Kind::absence) {
      note_stay(mark.to, mark.to);
    }
  }
  Nanos next = kNever;
  for (std::size_t index = times.size(); index-- > 0;) {
    const Nanos tick_time = window_.ticks[index].time;
    next = std::min(next, times[index]);
    times[index] = target.posts.gap().overlaps(tick_time, tick_time + 1) ? 0 : next;
  }
  return times;
}

}  // namespace laggard
