#pragma once

// The actions of one-sided calls that their target takes no part in: accesses, locks and flushes.

#include <algorithm>
#include <utility>

#include "sampler/mpi/point_to_point.hpp"
#include "sampler/runtime/marks.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

/// The targets of a window that were accessed since it was last flushed as a whole.
struct UnflushedTargets {
  std::array<std::int32_t, 15> ranks;
  std::uint32_t count;  ///< beyond the array if there were more

  void add(std::int32_t rank) {
    const std::uint32_t known = count;  // Threads may race, which at worst loses a target.
    if (known > ranks.size() || std::count(ranks.begin(), ranks.begin() + known, rank) > 0) {
      return;
    }
    if (known < ranks.size()) {
      ranks[known] = rank;
    }
    count = known + 1;
  }
};
inline std::array<UnflushedTargets, segment::kMaxCommunicators> unflushed_targets;

/// The channel that counts the bytes for a target, and knows its rank in the world.
inline const Channel& channel_to(MPI_Win window, int target) {
  if (target < 0) [[unlikely]] {
    return unnumbered_channel();
  }
  const Route route{static_cast<std::uint32_t>(target), kRemoteLane, Side::send};
  if (const Channel* const channel = find_channel(to_word(window), route)) [[likely]] {
    return *channel;
  }
  Communicator* const known = find_communicator(to_word(window));
  return known == nullptr ? unnumbered_channel() : open_route(*known, route);
}

/// The window's lock at a target. Its key is 0 if either is unknown.
inline Remote lock_at(MPI_Win window, int target) {
  const Operation& route = channel_to(window, target).latest;
  return {route.partner < 0 ? 0 : communicator_at(route.communicator).id, route.partner};
}

inline Direction direction_of(MPI_Op operation) {
  return operation == MPI_NO_OP ? Direction::get : Direction::put;
}

class Access {
 public:
  Access(Origin origin, Direction direction, Data data, int target, MPI_Win window,
         MPI_Request* request = nullptr)
      : call_(origin),
        channel_(channel_to(window, target)),
        direction_(direction),
        data_(data),
        target_(target),
        request_(request) {
    const bool may_wait = target >= 0 && data.count <= 1;
    call_.operation() = awaiting_progress(channel_.latest.partner);
    call_.begin({.operations = may_wait});
  }

  void finish(int result) {
    if (result == MPI_SUCCESS && target_ >= 0) [[likely]] {
      settle();
    }
    call_.end_quickly();
  }

 private:
  void settle() {
    const std::uint64_t bytes = data_.bytes();
    if (bytes > kTinyAccessBytes) {
      call_.operation().awaits = Awaits::nobody;
    }
    if (request_ != nullptr) {
      track(call_, *request_, Request::Kind::plain, awaiting_progress(channel_.latest.partner));
    }
    unflushed_targets[channel_.latest.communicator].add(channel_.latest.partner);
    if (call_.is_counted()) {
      call_.add_bytes(bytes);
      count_access(channel_, direction_, bytes);
    }
  }

  Call call_;
  const Channel& channel_;
  Direction direction_;
  Data data_;
  int target_;
  MPI_Request* request_;
};

class LockTarget {
 public:
  LockTarget(Origin origin, int lock_type, int target, int assertion, MPI_Win window);
  void finish(int result);

 private:
  Call call_;
  Remote lock_;
  Exclusive exclusive_;
};

enum class Unlocks : bool { no, yes };

/// A flush or an unlock. A library may put off taking the lock until then.
class FlushTarget {
 public:
  FlushTarget(Origin origin, int target, MPI_Win window, Unlocks unlocks = Unlocks::no);
  void finish(int result);

 private:
  Call call_;
  Remote lock_;
  Unlocks unlocks_;
};

class LockAll {
 public:
  LockAll(Origin origin, int assertion, MPI_Win window);
  void finish(int result);

 private:
  Call call_;
  MPI_Win window_;
};

class FlushAll {
 public:
  FlushAll(Origin origin, MPI_Win window, Unlocks unlocks = Unlocks::no);
  void finish(int result);

 private:
  Call call_;
  const Communicator* window_;
  Unlocks unlocks_;
};

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
