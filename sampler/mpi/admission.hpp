#pragma once

// What a wrapper does around its action when the thread is not simply ready, or the call fails.

#include <cstdint>
#include <span>

#include "sampler/mpi/handles.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

using Arguments = std::span<const std::uint64_t>;

enum class Admission : std::uint8_t { counted, watched, passed };
enum class Polls : bool { no, yes };

inline bool is_ready(Polls polls) {
  const ThreadSlot& thread = *this_thread.slot;
  return thread.phase == Phase::ready ||
         (polls == Polls::yes && thread.phase == Phase::between_polls &&
          thread.resting_phase == Phase::ready);
}

Admission admit(const Origin& origin, Polls polls, Arguments arguments);

/// For the queries that programs most often make before MPI_Init or after MPI_Finalize.
inline void check_if_outside(const Origin& origin) {
  if (!peek(this_rank.is_counting)) [[unlikely]] {
    admit(origin, Polls::no, {});
  }
}

/// Tells the checks how a call ended, unless it was made inside another.
[[gnu::cold]] void report(const Origin& origin, Arguments arguments, int result);

/// Whether the checks have a say in the calling thread's next call.
bool is_checked(const Origin& origin);

/// The checks know only MPI_Init and MPI_Finalize, so they are off while sessions alone are in use.
void set_checks_on(bool is_on);

/// Asks the checks again whether they watch the calling thread.
void update_watch();

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
