#include "sampler/mpi/coarrays.hpp"

#include <optional>

namespace laggard::mpi::inline LAGGARD_FLAVOUR::coarrays {
namespace {

constexpr CallKind kLockLoop{"caf_lock", "", 0};
constexpr CallKind kEventLoop{"caf_event_wait", "", 0};

struct Attempt {
  Remote lock;
  const int* holder = nullptr;  ///< the image that had the lock, or 0
  bool has_failed = false;
};

constinit thread_local Attempt attempt;
constinit thread_local std::optional<Call> loop;

/// A `lock` with `acquired_lock=` makes only this attempt, and so never starts a loop.
std::atomic<std::uintptr_t> first_attempt_place;

Remote coarray_lock(int target, MPI_Aint offset, MPI_Win window) {
  Remote lock = lock_at(window, target);
  lock.key = lock.key == 0 ? 0 : mix_ids(lock.key, offset);
  return lock;
}

// The call's frame is the runtime's own. So its MPI calls are nested in it, and if the runtime
// returns in an unforeseen way, the program's next call finds that out.
void begin_loop(const Origin& origin, const CallKind& kind, std::uint16_t number,
                const Operation& awaited) {
  if (is_nested(origin.frame)) {
    return;
  }
  end_polling();
  const Origin statement{&kind, number, origin.frame};
  Call call(statement);
  if (const std::uintptr_t* const frame = frame_of_go_between(statement)) {
    this_thread.frame = frame;
    this_thread.return_address = frame[1];
    call.operation() = awaited;
    call.begin({.operations = 1});
    loop.emplace(call);
  }
}

}  // namespace

void begin_lock_attempt(const Origin& origin) {
  if (first_attempt_place == 0) {
    first_attempt_place = origin.frame[1];
  }
  if (origin.frame[1] != first_attempt_place && attempt.has_failed) {
    begin_loop(origin, kLockLoop, kFirstCoarrayCall, awaiting_lock(attempt.lock, Exclusive::yes));
  }
}

void note_lock_attempt(const void* holder, int target, MPI_Aint offset, MPI_Win window) {
  attempt = {coarray_lock(target, offset, window), static_cast<const int*>(holder), false};
}

void end_lock_attempt() {
  if (attempt.holder == nullptr) {
    return;
  }
  attempt.has_failed = *std::exchange(attempt.holder, nullptr) != 0;
  if (!attempt.has_failed) {
    end_loop();
    hold(attempt.lock, Exclusive::yes, read_cycles());
  }
}

void note_unlock(int target, MPI_Aint offset, MPI_Win window) {
  let_go(coarray_lock(target, offset, window), read_cycles());
}

void begin_event_wait(const Origin& origin, MPI_Win window) {
  if (const Communicator* const known = find_communicator(to_word(window))) {
    begin_loop(origin, kEventLoop, kFirstCoarrayCall + 1, awaiting_write(known->id));
  }
}

void end_loop() {
  if (loop && loop->thread().phase == Phase::in_call && loop->thread().enter == loop->enter()) {
    loop->end();
  }
  loop.reset();
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR::coarrays
