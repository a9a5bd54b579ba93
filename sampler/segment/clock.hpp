#pragma once

#include <cstdint>

namespace laggard {

/// The processor's constant-rate counter, the only clock that a rank reads.
using Cycles = std::uint64_t;

[[gnu::always_inline]] inline Cycles read_cycles() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
#error "Laggard reads the time-stamp counter of x86-64"
#endif
}

/// Maps a node's cycles to nanoseconds on the job's clock. The agent keeps it up to date.
struct ClockMap {
  Cycles base_cycles = 0;
  std::int64_t base_ns = 0;
  double ns_per_cycle = 0;  ///< 0 until an agent has set it

  [[nodiscard]] std::int64_t to_ns(Cycles cycles) const {
    const auto ahead = static_cast<double>(static_cast<std::int64_t>(cycles - base_cycles));
    return base_ns + static_cast<std::int64_t>(ahead * ns_per_cycle);
  }

  [[nodiscard]] Cycles to_cycles(std::int64_t job_ns) const {
    const double ahead = static_cast<double>(job_ns - base_ns) / ns_per_cycle;
    return base_cycles + static_cast<Cycles>(static_cast<std::int64_t>(ahead));
  }

  [[nodiscard]] double to_seconds(Cycles duration) const {
    return static_cast<double>(duration) * ns_per_cycle * 1e-9;
  }
};

}  // namespace laggard
