#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reducer/findings/finding.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

/// The OpenMP factors of POP's multiplicative hybrid model, estimated from samples. The hybrid
/// parallel efficiency is MPI's times `openmp`, which is `serial` times `region`.
struct ThreadEfficiency {
  std::uint32_t threads = 0;  ///< the most on any rank
  double openmp = 0;
  double serial = 0;  ///< what is left after idling through serial code
  double region = 0;  ///< what is left of that after barriers and locks

  // Each is a mean over a rank's threads, summed over ranks.
  double barrier_seconds = 0;
  double lock_seconds = 0;
  double serial_idle_seconds = 0;
  double mpi_idle_seconds = 0;  ///< a part of the time in MPI, so in none of the factors
};

/// None if no rank runs OpenMP threads.
std::optional<ThreadEfficiency> thread_efficiency(const Profile& profile);

/// Of the kinds thread_imbalance, thread_lock_contention, idle_threads and thread_pinning.
std::vector<Finding> thread_findings(const ProfileIndex& index);

}  // namespace laggard
