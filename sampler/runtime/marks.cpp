#include "sampler/runtime/marks.hpp"

#include <algorithm>
#include <span>

namespace laggard::runtime {
namespace {

using segment::MarkRecord;

/// The variables that were written since the last tick. Any more go unmarked, which bounds the
/// cost of a flood of writes.
struct RecentWrites {
  Cycles until = 0;
  std::size_t count = 0;
  std::array<std::uint64_t, 8> variables{};
};

RecentWrites recent_writes;
bool marks_absences = false;

/// No tick falls between the start of each hold and this.
std::array<Cycles, std::tuple_size_v<decltype(segment::Marks::holds)>> hold_checks;

segment::Marks& marks() {
  return this_rank.segment->marks;
}

MarkRecord* find_hold(Remote lock) {
  for (MarkRecord& held : std::span(marks().holds.data(), marks().hold_count)) {
    if (held.key == lock.key && held.target == lock.target && held.from != 0) {
      return &held;
    }
  }
  return nullptr;
}

[[gnu::cold]] void log_hold(MarkRecord held, Cycles now) {
  const segment::Schedule schedule = header().schedule.read();
  if (!schedule.is_set()) {
    return;
  }
  held.to_ns = schedule.clock.to_ns(now);
  if (ticks::time_of(schedule.first_tick_after(schedule.clock.to_ns(held.from))) <= held.to_ns) {
    const RankLock lock(this_rank.mutex);
    marks().log.push(held, held.from);
  }
}

[[gnu::cold]] void log_write(Remote variable, Cycles time) {
  const segment::Schedule schedule = header().schedule.read();
  if (!schedule.is_set()) {
    return;
  }
  const RankLock lock(this_rank.mutex);
  const std::int64_t time_ns = schedule.clock.to_ns(time);
  if (time >= recent_writes.until) {
    recent_writes.until =
        schedule.clock.to_cycles(ticks::time_of(schedule.first_tick_after(time_ns)));
    recent_writes.count = 0;
  }
  if (recent_writes.count == recent_writes.variables.size()) {
    return;
  }
  recent_writes.variables[recent_writes.count++] = mix_ids(variable.key, variable.target);
  // Losing a write only leaves a wait without a culprit, so writes leave room for the rest.
  if (marks().log.room() > marks().log.records.size() / 2) {
    marks().log.push({variable.key, 0, time_ns, variable.target, MarkRecord::Kind::write}, time);
  }
}

}  // namespace

void hold(Remote lock, Exclusive exclusive, Cycles now) {
  const ConcurrentLock guard;
  segment::Marks& shared = marks();
  std::uint32_t place = 0;
  while (place < shared.hold_count && shared.holds[place].from != 0) {
    ++place;
  }
  if (place == shared.holds.size()) {
    note_trouble(segment::Trouble::too_many_locks);
    return;
  }
  MarkRecord& held = shared.holds[place];
  held.key = lock.key;
  held.target = lock.target;
  held.kind = exclusive == Exclusive::yes ? MarkRecord::Kind::exclusive_hold
                                          : MarkRecord::Kind::shared_hold;
  hold_checks[place] = this_thread.slot->next_check;
  publish(held.from, now);
  publish(shared.hold_count, std::max(shared.hold_count, place + 1));
}

void let_go(Remote lock, Cycles now) {
  const ConcurrentLock guard;
  MarkRecord* const held = find_hold(lock);
  if (held == nullptr) {
    return;
  }
  segment::Marks& shared = marks();
  if (now >= hold_checks[held - shared.holds.data()]) [[unlikely]] {
    log_hold(*held, now);
  }
  publish(held->from, 0);
  while (shared.hold_count > 0 && shared.holds[shared.hold_count - 1].from == 0) {
    publish(shared.hold_count, shared.hold_count - 1);
  }
}

Exclusive held_as(Remote lock) {
  const ConcurrentLock guard;
  const MarkRecord* const held = find_hold(lock);
  return Exclusive{held != nullptr && held->kind == MarkRecord::Kind::exclusive_hold};
}

void note_write(Remote variable, Cycles time) {
  const ConcurrentLock guard;
  const std::span written(recent_writes.variables.data(), recent_writes.count);
  if (time >= recent_writes.until ||
      (written.size() < recent_writes.variables.size() &&
       std::ranges::count(written, mix_ids(variable.key, variable.target)) == 0)) {
    log_write(variable, time);
  }
}

void start_marking_absences() {
  publish(marks_absences, true);
}

void note_return_to_mpi(std::uint64_t tick, std::int64_t enter_ns) {
  if (peek(marks_absences) && ticks::time_of(tick) < enter_ns) {
    const RankLock lock(this_rank.mutex);
    marks().log.push({.to_ns = enter_ns, .kind = MarkRecord::Kind::absence}, read_cycles());
  }
}

}  // namespace laggard::runtime
