#include "sampler/mpi/passive_target.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {
namespace {

void begin_on_target(Call& call, int target, Remote lock, Exclusive exclusive) {
  call.operation(0) = awaiting_lock(lock, exclusive);
  call.operation(1) = awaiting_progress(lock.target);
  call.begin({.operations = static_cast<std::uint8_t>(target < 0 ? 0 : 2)});
}

}  // namespace

LockTarget::LockTarget(Origin origin, int lock_type, int target, int assertion, MPI_Win window)
    : call_(origin), lock_(lock_at(window, target)), exclusive_{lock_type == MPI_LOCK_EXCLUSIVE} {
  if ((assertion & MPI_MODE_NOCHECK) != 0) {
    lock_.key = 0;
    call_.begin();
  } else {
    begin_on_target(call_, target, lock_, exclusive_);
  }
}

void LockTarget::finish(int result) {
  const Cycles exit = read_cycles();
  call_.end(exit);
  if (result == MPI_SUCCESS && lock_.key != 0) {
    hold(lock_, exclusive_, exit);
  }
}

FlushTarget::FlushTarget(Origin origin, int target, MPI_Win window, Unlocks unlocks)
    : call_(origin), lock_(lock_at(window, target)), unlocks_(unlocks) {
  begin_on_target(call_, target, lock_, held_as(lock_));
}

void FlushTarget::finish(int /*result*/) {
  const Cycles exit = read_cycles();
  call_.end(exit);
  if (unlocks_ == Unlocks::yes) {
    let_go(lock_, exit);
  }
}

LockAll::LockAll(Origin origin, int assertion, MPI_Win window)
    : call_(origin), window_((assertion & MPI_MODE_NOCHECK) == 0 ? window : MPI_Win{}) {
  // It could be waiting at any of the members.
  call_.operation() = segment::kUnknownOperation;
  call_.begin({.operations = window_ != MPI_Win{}});
}

void LockAll::finish(int result) {
  const Cycles exit = read_cycles();
  call_.end(exit);
  const Communicator* const known = find_communicator(to_word(window_));
  if (result == MPI_SUCCESS && known != nullptr) {
    hold({.key = known->id}, Exclusive::no, exit);
  }
}

FlushAll::FlushAll(Origin origin, MPI_Win window, Unlocks unlocks)
    : call_(origin), window_(find_communicator(to_word(window))), unlocks_(unlocks) {
  UnflushedTargets& targets = unflushed_targets[window_ == nullptr ? 0 : window_->index];
  const std::uint32_t count = std::exchange(targets.count, 0);
  if (window_ == nullptr || count > targets.ranks.size()) {
    call_.operation() = segment::kUnknownOperation;
    call_.begin({.operations = 1});
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    call_.operation(2 * index) = awaiting_lock({window_->id, targets.ranks[index]}, Exclusive::no);
    call_.operation(2 * index + 1) = awaiting_progress(targets.ranks[index]);
  }
  call_.begin({.operations = static_cast<std::uint8_t>(2 * count)});
}

void FlushAll::finish(int /*result*/) {
  const Cycles exit = read_cycles();
  call_.end(exit);
  if (unlocks_ == Unlocks::yes && window_ != nullptr) {
    let_go({.key = window_->id}, exit);
  }
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
