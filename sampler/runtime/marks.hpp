#pragma once

// Locks, writes to other ranks and absences from MPI, for MPI's windows and OpenSHMEM alike.

#include <array>
#include <cstdint>

#include "sampler/runtime/channels.hpp"

namespace laggard::runtime {

/// A lock or a variable: a key that all ranks agree on, and the rank in the world where it lies.
struct Remote {
  std::uint64_t key = 0;
  std::int32_t target = segment::kNobody;
};

enum class Exclusive : bool { no, yes };
enum class Direction : bool { get, put };

/// Moving no more than this takes no time, so a long call that does is waiting for its target.
inline constexpr std::uint64_t kTinyAccessBytes = 64;

inline Operation awaiting_lock(Remote lock, Exclusive exclusive) {
  return {.awaited_channel = lock.key,
          .partner = lock.target,
          .wait = Wait::lock_contention,
          .awaits = lock.key == 0                 ? Awaits::unknown
                    : exclusive == Exclusive::yes ? Awaits::any_holder
                                                  : Awaits::exclusive_holder};
}

inline Operation awaiting_progress(std::int32_t target) {
  return {.partner = target, .wait = Wait::for_progress, .awaits = Awaits::target};
}

inline Operation awaiting_write(std::uint64_t key) {
  return {.awaited_channel = key, .wait = Wait::for_value, .awaits = Awaits::writer};
}

/// A target of kNobody holds the key on all ranks.
void hold(Remote lock, Exclusive exclusive, Cycles now);
void let_go(Remote lock, Cycles now);

/// How the rank holds the lock; `no` if it does not.
Exclusive held_as(Remote lock);

void note_write(Remote variable, Cycles time);

/// From now on other ranks may wait for this one to call MPI.
void start_marking_absences();

/// For the thread's first look at the ticks since `tick`, in a call that began at `enter_ns`.
void note_return_to_mpi(std::uint64_t tick, std::int64_t enter_ns);

inline void count_access(const Channel& channel, Direction direction, std::uint64_t bytes) {
  if (direction == Direction::put) {
    count_for_partner(channel, bytes);
  } else {
    segment::Partner& partner = this_rank.segment->partners[channel.partner_index];
    add_shared(partner.gets, 1);
    add_shared(partner.got_bytes, bytes);
  }
}

}  // namespace laggard::runtime
