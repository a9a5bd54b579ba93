#include "sampler/mpi/messages.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {
namespace {

using Wildcards = CommunicatorDetail::Wildcards;

bool is_pending(const Wildcards& wildcards) {
  return wildcards.posted != wildcards.completed;
}

void show_wildcard_lanes(Communicator& communicator, std::uint32_t changed_lane) {
  const auto& wildcards = communicator_details[communicator.index].wildcards;
  std::uint32_t lanes = 0;
  if (is_pending(wildcards[kAnyTagLane])) {
    lanes = ~lanes;
  } else if (changed_lane != kAnyTagLane) {
    lanes = communicator.wildcard_lanes & ~(1U << changed_lane);
    lanes |= is_pending(wildcards[changed_lane]) ? 1U << changed_lane : 0;
  } else {
    for (std::uint32_t lane = 0; lane < kAnyTagLane; ++lane) {
      lanes |= is_pending(wildcards[lane]) ? 1U << lane : 0;
    }
  }
  set_wildcard_lanes(communicator, lanes);
}

/// Returns whether a wildcard that was posted before it may have matched on the same lane.
bool complete_pending(Communicator& communicator, const Operation& wildcard,
                      std::uint32_t matched_lane) {
  const ConcurrentLock lock;
  auto& wildcards = communicator_details[communicator.index].wildcards;
  Wildcards& own = wildcards[wildcard.lane];
  const bool is_oldest = static_cast<std::int32_t>(wildcard.number - own.completed++) <= 0;
  show_wildcard_lanes(communicator, wildcard.lane);
  return !is_oldest ||
         is_pending(wildcards[wildcard.lane == kAnyTagLane ? matched_lane : kAnyTagLane]);
}

bool is_behind_wildcard(const Operation& receive) {
  return (communicator_at(receive.communicator).wildcard_lanes >> receive.lane & 1U) != 0;
}

void doubt_for_now(Operation& receive) {
  receive.awaits = Awaits::unknown;
  doubt(channel_at(receive.channel), read_cycles());
}

}  // namespace

void spoil(const Operation& operation) {
  if (operation.channel != 0) {
    doubt(channel_at(operation.channel));
  } else {
    note_trouble(segment::Trouble::inexact_numbers);
  }
}

Operation unnamed_receive(Envelope envelope, Pending pending) {
  if (envelope.peer == MPI_PROC_NULL) {
    return {};
  }
  Communicator& communicator = communicator_of(envelope.communicator);
  if (communicator.id == 0) {
    return segment::kUnknownOperation;
  }
  // Until it is matched it holds the communicator's id, and its place among the lane's wildcards.
  Operation wildcard{.awaited_channel = communicator.id,
                     .partner = envelope.peer == MPI_ANY_SOURCE
                                    ? segment::kAnyone
                                    : world_rank(communicator, envelope.peer),
                     .tag = envelope.tag < 0 ? segment::kNoTag : envelope.tag,
                     .communicator = communicator.index,
                     .awaits = Awaits::anyone,
                     .role = Role::receive};
  wildcard.lane = envelope.tag < 0 ? kAnyTagLane : envelope.route(Side::receive).lane;
  if (pending == Pending::yes) {
    const ConcurrentLock lock;
    wildcard.number = communicator_details[communicator.index].wildcards[wildcard.lane].posted++;
    show_wildcard_lanes(communicator, wildcard.lane);
  }
  return wildcard;
}

void doubt_if_behind_wildcard(Operation& receive) {
  if (is_behind_wildcard(receive)) {
    doubt_for_now(receive);
  }
}

void match_wildcard(ThreadSlot& thread, Operation& receive, const MPI_Status& status,
                    Posting posting) {
  const Operation wildcard = receive;
  Communicator& communicator = communicator_at(wildcard.communicator);
  const Envelope envelope{status.MPI_SOURCE, status.MPI_TAG, {}};
  const Route route = envelope.route(Side::receive);
  if (communicator.id != wildcard.awaited_channel) {
    receive = segment::kUnknownOperation;
    return;
  }
  const bool is_pending = posting.pending == Pending::yes;
  const bool may_be_early = is_pending && complete_pending(communicator, wildcard, route.lane);
  if (was_cancelled(status) || !envelope.is_named()) {
    receive = {};
    return;
  }
  Channel& channel = channel_on(communicator, route);
  post(thread, channel, posting.time, envelope.tag, receive);
  const bool was_overtaken = this_rank.segment->doubtful_until[receive.channel] > posting.time;
  if (may_be_early || was_overtaken || (!is_pending && is_behind_wildcard(receive))) {
    doubt_for_now(receive);
  }
  if (wildcard.partner == segment::kAnyone && posting.site != segment::kUncountedSite) {
    checks::wildcard_matched(caller_at(posting.site), envelope.peer);
  }
}

Operation probe_for(Envelope envelope) {
  Operation probe;
  if (envelope.is_named()) {
    probe = channel_on(envelope.communicator, envelope.route(Side::receive)).latest;
    ++probe.number;
    probe.tag = envelope.tag;
    probe.awaits = is_behind_wildcard(probe) ? Awaits::unknown : probe.awaits;
  } else {
    probe = unnamed_receive(envelope, Pending::no);
  }
  probe.role = probe.role == Role::receive ? Role::probe : probe.role;
  return probe;
}

Operation probe_for(MPI_Comm communicator, const MPI_Status& status) {
  return probe_for({status.MPI_SOURCE, status.MPI_TAG, communicator});
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
