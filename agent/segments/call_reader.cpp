#include "agent/segments/call_reader.hpp"

namespace laggard {
namespace {

using segment::Awaits;
using segment::CallRecord;
using segment::Operation;
using Needs = TickedCall::Needs;

static_assert(static_cast<int>(segment::Wait::at_finalize) == WAIT_AT_FINALIZE &&
              static_cast<int>(segment::Wait::for_value) == WAIT_FOR_VALUE);

struct CallInProgress {
  TickedCall call;
  Cycles enter = 0;
  std::vector<Operation> operations;
};

std::optional<CallInProgress> look_at(segment::Segment& shared, segment::ThreadSlot& thread,
                                      const segment::Schedule& schedule, Cycles now,
                                      bool has_gone) {
  const ThreadView view(thread);
  if (!view.has_call() || view.current.site == segment::kUncountedSite) {
    return std::nullopt;
  }
  const bool has_stopped_polling =
      view.phase == segment::Phase::between_polls &&
      static_cast<std::int64_t>(now - view.polled_until) > segment::kPollPauseCycles;
  const Nanos until = schedule.clock.to_ns(has_stopped_polling ? view.polled_until : now);

  CallInProgress found{.call = {}, .enter = view.enter, .operations = {}};
  TickedCall& call = found.call;
  call.site = view.current.site;
  call.enter = schedule.clock.to_ns(view.enter);
  call.first_tick = schedule.first_tick_after(call.enter);
  call.end_tick = schedule.first_tick_after(until);
  if (call.first_tick >= call.end_tick) {
    return std::nullopt;
  }
  if (has_gone || has_stopped_polling) {
    call.exit = until;
    call.gave_up = true;
  }
  // It may be a call that would not have been timed, and so never logged.
  segment::publish(thread.sites[view.current.site].untimed_calls_left, 0);

  if (view.current.ends_with_any != 0) {
    found.operations.push_back({.awaits = Awaits::anyone});
  } else {
    for (const AwaitedOperation& awaited : awaited_by(shared, thread, view)) {
      found.operations.push_back(awaited.operation);
    }
  }
  return view.still_holds(thread) ? std::optional(std::move(found)) : std::nullopt;
}

bool is_in_world(RankId rank, std::uint32_t world_size) {
  return static_cast<std::uint32_t>(rank) < world_size;
}

}  // namespace

void CallReader::read(const segment::Schedule& schedule, Cycles now, bool has_gone,
                      Observation& into) {
  // A call that ends between the look and the log is in both, and then the log wins.
  const auto threads = used_part(shared_.threads, shared_.header.thread_count);
  std::vector<CallInProgress> in_progress;
  for (std::uint32_t index = 0; index < threads.size(); ++index) {
    if (auto found = look_at(shared_, threads[index], schedule, now, has_gone)) {
      found->call.thread = index;
      in_progress.push_back(std::move(*found));
    }
  }
  for (ThreadHistory& history : threads_) {
    history.latest_call.reset();
    history.polls_for_anyone.clear();
  }
  read_log(into);
  for (CallInProgress& found : in_progress) {
    found.call.site = places_.site_at(found.call.site);
    found.call.region = places_.region_at(segment::peek(shared_.header.current_region));
    add_call(found.call, found.enter, found.operations, into);
  }
  if (const Cycles loss = shared_.calls.take_loss(); loss != 0) {
    into.lost_since = std::min(into.lost_since, schedule.clock.to_ns(loss));
  }
}

void CallReader::read_log(Observation& into) {
  const auto& logged = shared_.operations;
  shared_.calls.drain(call_position_, [&](CallRecord record) {
    const std::uint64_t written = segment::peek(logged.written);
    const std::uint64_t available = written - operation_position_;
    operations_.clear();
    if (available > logged.records.size() || record.operation_count > available) {
      operation_position_ = written;
      record.is_incomplete = 1;
    } else {
      for (std::uint32_t count = 0; count < record.operation_count; ++count) {
        operations_.push_back(logged.records[operation_position_++ % logged.records.size()]);
      }
    }
    if (record.is_incomplete != 0) {
      operations_ = {segment::kUnknownOperation};
    }
    if (record.thread < segment::kMaxThreads) {
      add_logged(record, into);
    }
  });
  segment::publish(shared_.operations.consumed, operation_position_);
}

void CallReader::add_logged(const CallRecord& record, Observation& into) {
  if (record.kind == CallRecord::Kind::next_receive) {
    add_next_receive(record, into);
    return;
  }
  // No call ends much later than the reading, and its ticks lie between its two ends.
  const Nanos latest = into.end + to_nanos(3600);
  TickedCall call;
  call.thread = record.thread;
  call.site = places_.site_at(record.site);
  call.region = places_.region_at(record.region);
  call.enter = record.enter_ns;
  call.exit = record.exit_ns;
  call.first_tick = record.first_tick;
  call.end_tick = record.first_tick + record.tick_span;
  call.gave_up = record.kind == CallRecord::Kind::gave_up;
  const bool is_plausible = call.enter > 0 && call.enter <= call.exit &&
                            (call.exit < latest || into.state != RankState::running) &&
                            call.first_tick <= static_cast<Tick>(call.exit) >> ticks::kSlotBits;
  if (is_plausible && call.exit != kNever) {
    add_call(call, record.enter, operations_, into);
  }
}

void CallReader::add_next_receive(const CallRecord& record, Observation& into) {
  if (record.thread >= threads_.size()) {
    return;
  }
  ThreadHistory& history = threads_[record.thread];
  const std::vector<std::size_t> polls = std::exchange(history.polls_for_anyone, {});
  std::vector<Need> needs;
  if (operations_.size() != 1 ||
      add_needs(operations_[0], into.world_size, needs) != Needs::known || needs.size() != 1) {
    return;
  }
  if (history.latest_call) {
    into.calls[*history.latest_call].next_receive = needs[0];
  }
  // Polls that would have taken any message waited for the first that their call site got.
  for (const std::size_t index : polls) {
    if (TickedCall& call = into.calls[index]; call.site == places_.site_at(record.site)) {
      call.needs = Needs::known;
      call.first_need = into.needs.size();
      call.need_count = 1;
      into.needs.push_back(needs[0]);
    }
  }
}

void CallReader::add_call(TickedCall call, Cycles enter, std::span<const Operation> operations,
                          Observation& into) {
  threads_.resize(std::max<std::size_t>(threads_.size(), call.thread + 1));
  ThreadHistory& history = threads_[call.thread];
  history.latest_call.reset();
  if (history.open_enter == enter) {
    call.enter = history.open_enter_ns;
    call.first_tick = history.open_first_tick;
  }
  call.enter = std::max(call.enter, history.finished_at);
  call.first_tick = std::max(call.first_tick, history.finished_tick);
  if (call.first_tick >= call.end_tick || call.enter > call.exit) {
    return;
  }
  const bool is_finished = call.exit != kNever;
  if (is_finished) {
    history.finished_at = call.exit;
    history.finished_tick = call.end_tick;
    history.latest_call = into.calls.size();
  } else {
    history.open_enter = enter;
    history.open_enter_ns = call.enter;
    history.open_first_tick = call.first_tick;
  }

  call.first_need = into.needs.size();
  for (const Operation& operation : operations) {
    call.needs = std::max(call.needs, add_needs(operation, into.world_size, into.needs));
  }
  if (!is_finished && operations.size() == 1 && operations[0].awaits == Awaits::writer) {
    call.needs = Needs::open;  // The write that ends it names the culprit.
  }
  call.need_count = into.needs.size() - call.first_need;
  if (call.site != 0 && call.gave_up && call.needs == Needs::open && call.need_count == 0) {
    history.polls_for_anyone.push_back(into.calls.size());
  }
  if (call.site == 0 || (is_finished && call.needs == Needs::open)) {
    call.needs = Needs::doubtful;
  }
  into.calls.push_back(call);
}

Needs CallReader::add_needs(const Operation& operation, std::uint32_t world_size,
                            std::vector<Need>& needs) const {
  if (operation.wait > segment::Wait::for_value) {
    return Needs::doubtful;
  }
  Need need{.channel = operation.awaited_channel,
            .number = operation.number,
            .partner = kNoRank,
            .tag = operation.tag,
            .kind = static_cast<WaitKind>(operation.wait)};
  switch (operation.awaits) {
    case Awaits::nobody:
      return Needs::known;
    case Awaits::anyone:
      return Needs::open;
    case Awaits::partner:
    case Awaits::root:
      if (!is_in_world(operation.partner, world_size)) {
        return Needs::doubtful;
      }
      need.partner = operation.partner;
      need.from = operation.awaits == Awaits::root ? Need::From::root : Need::From::partner;
      needs.push_back(need);
      return Needs::known;
    case Awaits::any_holder:
    case Awaits::exclusive_holder:
    case Awaits::target:
      need.partner = operation.partner;
      need.from = operation.awaits == Awaits::target       ? Need::From::target
                  : operation.awaits == Awaits::any_holder ? Need::From::any_holder
                                                           : Need::From::exclusive_holder;
      needs.push_back(need);
      return is_in_world(operation.partner, world_size) ? Needs::known : Needs::doubtful;
    case Awaits::writer:
      need.from = Need::From::writer;
      needs.push_back(need);
      return Needs::known;
    case Awaits::all_members:
    case Awaits::lower_members:
      need.from = operation.awaits == Awaits::all_members ? Need::From::all_members
                                                          : Need::From::lower_members;
      needs.push_back(need);
      return Needs::known;
    case Awaits::neighbours: {
      // The entry may have gone to another communicator since.
      const segment::Communicator team =
          shared_.communicators[operation.communicator % segment::kMaxCommunicators];
      const segment::Channel& channel = shared_.channels[operation.channel % segment::kMaxChannels];
      const bool is_same = channel.latest.awaited_channel == operation.awaited_channel &&
                           (team.channel == operation.channel || team.channel == 0);
      if (!is_same || team.neighbour_count > team.neighbours.size()) {
        return Needs::doubtful;
      }
      for (const RankId neighbour : std::span(team.neighbours.data(), team.neighbour_count)) {
        if (!is_in_world(neighbour, world_size)) {
          return Needs::doubtful;
        }
        need.partner = neighbour;
        needs.push_back(need);
      }
      return Needs::known;
    }
    default:
      return Needs::doubtful;
  }
}

}  // namespace laggard
