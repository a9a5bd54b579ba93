#pragma once

// OpenCoarrays waits for a lock or an event in a loop of short MPI calls and sleeps. These hooks,
// which run first in the wrappers of those calls, make one call of the whole loop.

#include "sampler/mpi/passive_target.hpp"
#include "sampler/runtime/coarray_code.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR::coarrays {

inline bool is_from(const CodeRange& function, const Origin& origin) {
  return function.called(origin.frame[1]) && this_rank.is_counting &&
         this_thread.slot != &unattached_slot;
}

void begin_lock_attempt(const Origin& origin);
void note_lock_attempt(const void* holder, int target, MPI_Aint offset, MPI_Win window);
void end_lock_attempt();
void note_unlock(int target, MPI_Aint offset, MPI_Win window);
void begin_event_wait(const Origin& origin, MPI_Win window);
void end_loop();

/// The runtime makes a dynamic window as it starts.
inline void on_dynamic_window(const Origin& origin) {
  find_coarray_code(origin.frame[1]);
}

inline void on_lock(const Origin& origin) {
  if (is_from(coarray_code.lock, origin)) [[unlikely]] {
    begin_lock_attempt(origin);
  }
}

inline void on_compare_and_swap(const Origin& origin, const void* result, int target,
                                MPI_Aint offset, MPI_Win window) {
  if (is_from(coarray_code.lock, origin)) [[unlikely]] {
    note_lock_attempt(result, target, offset, window);
  }
}

/// Only once the window is unlocked does the attempt have its result.
class AfterUnlock {
 public:
  explicit AfterUnlock(const Origin& origin) : ends_attempt_(is_from(coarray_code.lock, origin)) {}
  ~AfterUnlock() {
    if (ends_attempt_) [[unlikely]] {
      end_lock_attempt();
    }
  }
  AfterUnlock(const AfterUnlock&) = delete;
  AfterUnlock& operator=(const AfterUnlock&) = delete;

 private:
  bool ends_attempt_;
};

inline void on_fetch_and_op(const Origin& origin, int target, MPI_Aint offset, MPI_Win window) {
  if (is_from(coarray_code.unlock, origin)) [[unlikely]] {
    note_unlock(target, offset, window);
  }
}

/// The waiter's calls do not show which element it watches, so an array of events is one variable.
inline void on_accumulate(const Origin& origin, int target, MPI_Win window) {
  if (is_from(coarray_code.event_post, origin)) [[unlikely]] {
    note_write(lock_at(window, target), read_cycles());
  }
}

inline void on_lock_all(const Origin& origin, MPI_Win window) {
  if (is_from(coarray_code.event_wait, origin)) [[unlikely]] {
    begin_event_wait(origin, window);
  }
}

inline void on_unlock_all(const Origin& origin) {
  if (is_from(coarray_code.event_wait, origin)) [[unlikely]] {
    end_loop();
  }
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR::coarrays
