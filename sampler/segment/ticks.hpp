#pragma once

// The instants at which all ranks of a job are looked at. Ranks and agents compute them alike.

#include <cstdint>

namespace laggard::ticks {

/// Tick n lies at a pseudo-random point of the n-th slot of 2^20 ns on the job's clock, so that
/// ticks cannot lock onto a program's rhythm.
inline constexpr unsigned kSlotBits = 20;

/// Level L keeps one tick of every 2^L, and each level's ticks are among those of the level below.
inline constexpr unsigned kMaxLevel = 14;

constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 31U)) * 0xd6e8feb86659fd93U;
  value = (value ^ (value >> 32U)) * 0xd6e8feb86659fd93U;
  return value ^ (value >> 32U);
}

constexpr std::int64_t time_of(std::uint64_t tick) {
  return static_cast<std::int64_t>((tick << kSlotBits) | (scramble(tick) >> (64U - kSlotBits)));
}

/// The tick that `level` keeps of those whose number, shifted right by `level`, is `block`.
constexpr std::uint64_t kept_in(std::uint64_t block, unsigned level) {
  for (; level > 0; --level) {
    block = 2 * block + (scramble(block * 16 + level) & 1U);
  }
  return block;
}

/// The first tick of `level` that lies after `job_ns`.
constexpr std::uint64_t first_after(std::int64_t job_ns, unsigned level) {
  const std::uint64_t block = static_cast<std::uint64_t>(job_ns) >> (kSlotBits + level);
  const std::uint64_t tick = kept_in(block, level);
  return time_of(tick) > job_ns ? tick : kept_in(block + 1, level);
}

}  // namespace laggard::ticks
