#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sampler/segment/clock.hpp"
#include "sampler/segment/operation.hpp"

namespace laggard::segment {

inline constexpr std::size_t kMaxSites = 4096;
/// Takes the calls that are not the program's own, and those made while paused.
inline constexpr std::uint16_t kUncountedSite = 0;

inline constexpr std::size_t kMaxOperations = 64;
inline constexpr std::size_t kMaxAwaitedRequests = 8192;
inline constexpr std::size_t kRecentCalls = 8;
inline constexpr std::size_t kSizeBuckets = 40;

/// After a longer pause than this, about 100 µs, a thread is no longer taken to be polling.
inline constexpr std::int64_t kPollPauseCycles = 250'000;

enum class Phase : std::uint8_t {
  unattached,  ///< or inside the sampler
  ready,
  watched,  ///< ready, but its calls go through the checks
  in_call,
  in_poll,
  between_polls,
};

struct SiteTotals {
  std::uint64_t count;
  std::uint64_t bytes;
  Cycles cycles;
  // A site whose calls cannot block, and have long been quick, is timed only now and then.
  std::uint16_t typical_cycles;
  std::uint16_t quick_streak;
  std::uint16_t untimed_calls_left;
  std::uint16_t is_estimated;
};

struct CurrentCall {
  std::uint16_t site;
  std::uint8_t operation_count;
  std::uint8_t ends_with_any;
  std::uint32_t request_count;  ///< above kMaxAwaitedRequests, none is listed
};

/// Serves one thread at a time. Its totals run on from each thread to the next.
struct alignas(4096) ThreadSlot {
  Phase phase;
  Phase resting_phase;
  std::uint8_t wants_next_receive;
  std::uint16_t index;
  CurrentCall current;
  Cycles enter;         ///< of the current call, or of its run of polls
  Cycles polled_until;  ///< a run of polls is in the totals up to here
  Cycles next_check;    ///< no tick falls between the last check and this
  Cycles all_cycles;    ///< the sum over `sites`
  std::uint64_t calls;  ///< failed polls in a row are one
  std::array<std::uint16_t, kRecentCalls> recent_sites;
  std::int32_t tid;  ///< 0 while free

  std::array<Operation, kMaxOperations> operations;
  std::array<std::uint64_t, kSizeBuckets> message_sizes;
  std::array<SiteTotals, kMaxSites> sites;
  std::array<std::uint64_t, kMaxAwaitedRequests> request_handles;  ///< 0 for those to ignore

  /// The few instructions between two polls of a tight loop count as MPI too.
  [[nodiscard]] bool is_in_mpi(Cycles now) const {
    const auto pause = static_cast<std::int64_t>(now - polled_until);
    const auto run = static_cast<std::int64_t>(polled_until - enter);
    return phase == Phase::in_call || phase == Phase::in_poll ||
           (phase == Phase::between_polls && pause < kPollPauseCycles && pause < run);
  }
};

}  // namespace laggard::segment
