#include "sampler/runtime/tick_log.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "sampler/runtime/marks.hpp"

namespace laggard::runtime {
namespace {

using segment::Awaits;
using segment::CallRecord;

// About 1 ms and 50 ms: how soon a thread looks again for a first schedule, and for a new level.
constexpr Cycles kWaitForScheduleCycles = 1U << 21U;
constexpr Cycles kLongestCheckCycles = 1U << 27U;

std::array<std::uint32_t, segment::kMaxChannels> logged_ticks;

void check_schedule(ThreadSlot& thread, Cycles enter, Cycles now) {
  Scratch& scratch = *this_thread.scratch;
  scratch.schedule = header().schedule.read();
  scratch.checked_at = now;
  if (!scratch.schedule.is_set()) {
    thread.next_check = now + kWaitForScheduleCycles;
    return;
  }
  const ClockMap& clock = scratch.schedule.clock;
  note_return_to_mpi(scratch.next_tick, clock.to_ns(enter));
  scratch.next_tick = scratch.schedule.first_tick_after(clock.to_ns(now));
  const Cycles tick = clock.to_cycles(ticks::time_of(scratch.next_tick));
  thread.next_check = std::min(tick, now + kLongestCheckCycles);
  scratch.checks_before_tick = thread.next_check < tick;
}

bool can_wait(const Operation& operation) {
  return operation.awaits != Awaits::nobody;
}

void push_call(CallRecord record, std::span<const Operation> operations) {
  const RankLock lock(this_rank.mutex);
  segment::Segment& shared = *this_rank.segment;
  if (shared.calls.room() > 0) {
    if (shared.operations.room() < operations.size()) {
      shared.calls.note_loss(record.enter);
      record.is_incomplete = 1;
      operations = {};
    }
    for (const Operation& operation : operations) {
      shared.operations.push(operation, record.enter);
    }
    record.operation_count = operations.size();
  }
  shared.calls.push(record, record.enter);
}

}  // namespace

void log_call(ThreadSlot& thread, Cycles exit, CallRecord::Kind kind) {
  check_schedule(thread, thread.enter, exit);
  Scratch& scratch = *this_thread.scratch;
  std::vector<Operation>& operations = scratch.completed;
  const segment::Schedule& schedule = scratch.schedule;
  if (schedule.is_set() && thread.current.site != segment::kUncountedSite &&
      thread.index < segment::kMaxThreads) {
    CallRecord record{};
    record.enter = thread.enter;
    record.enter_ns = schedule.clock.to_ns(thread.enter);
    record.first_tick = schedule.first_tick_after(record.enter_ns);
    if (record.first_tick < scratch.next_tick) {
      record.exit_ns = schedule.clock.to_ns(exit);
      record.tick_span = scratch.next_tick - record.first_tick;
      record.thread = thread.index;
      record.site = thread.current.site;
      record.region = header().current_region;
      record.kind = kind;
      operations.insert(operations.end(), thread.operations.begin(),
                        thread.operations.begin() + thread.current.operation_count);
      std::erase_if(operations, [](const Operation& operation) { return !can_wait(operation); });
      push_call(record, operations);
      if (std::ranges::any_of(operations, [](const Operation& operation) {
            return operation.role == segment::Role::receive || operation.awaits == Awaits::anyone;
          })) {
        thread.wants_next_receive = 1;
      }
    }
  }
  operations.clear();
}

void log_next_receive(ThreadSlot& thread, const Operation& receive) {
  thread.wants_next_receive = 0;
  CallRecord record{};
  record.enter = thread.enter;
  record.thread = thread.index;
  record.site = thread.current.site;
  record.kind = CallRecord::Kind::next_receive;
  push_call(record, {&receive, 1});
}

void log_post(ThreadSlot& thread, segment::Channel& channel, Cycles time, int tag) {
  Scratch& scratch = *this_thread.scratch;
  const bool is_stale = time >= thread.next_check;
  if (is_stale) {
    check_schedule(thread, time, time);
  }
  const Cycles next_check = thread.next_check;
  if (is_stale && (thread.phase == Phase::in_call || thread.phase == Phase::in_poll)) {
    thread.next_check = 0;  // The call may have begun before this check, and spanned a tick.
  }
  const segment::Schedule& schedule = scratch.schedule;
  const ConcurrentLock lock;
  channel.due = next_check;
  if (!schedule.is_set()) {
    return;
  }
  const std::int64_t time_ns = schedule.clock.to_ns(time);
  std::uint64_t next_tick = scratch.next_tick;
  if (time < scratch.checked_at) {  // A wildcard is numbered long after it was posted.
    next_tick = schedule.first_tick_after(time_ns);
    channel.due = std::min(channel.due, schedule.clock.to_cycles(ticks::time_of(next_tick)));
  }
  if (scratch.checks_before_tick) {
    const auto tick = static_cast<std::uint32_t>(next_tick);
    if (std::exchange(logged_ticks[channel.latest.channel], tick) == tick) {
      return;
    }
  }
  const auto ticks_ahead = static_cast<std::uint32_t>(next_tick - (time_ns >> ticks::kSlotBits));
  this_rank.segment->posts.push({channel.id, channel.latest.number + 1, time_ns, ticks_ahead, tag},
                                time);
}

void reset_post_log(std::uint16_t channel) {
  logged_ticks[channel] = 0;
}

}  // namespace laggard::runtime
