#pragma once

// When the steps of a round are due.

#include <cstdint>

#include "reducer/model/ids.hpp"

namespace laggard::schedule {

inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1000 * kMillisecond;

// A rank must have had time to log the calls that spanned the window's last ticks.
inline constexpr Nanos kSettleTime = 2 * kMillisecond;
inline constexpr Nanos kSecondBurstAfter = 200 * kMillisecond;
inline constexpr Nanos kAttentiveAtStart = 300 * kMillisecond;
inline constexpr Nanos kPatienceAtStart = 3 * kSecond;
// All agents may be signalled at once, and then the root's order should still lead.
inline constexpr Nanos kPatienceAtStop = 1200 * kMillisecond;

// The last round finds agents asleep, and wakes them level by level.
inline constexpr Nanos kLastRound = 2500 * kMillisecond;

// Deadlines, as shares of a round: the interval or a second, whichever is shorter.
inline constexpr double kAnalysisDeadline = 0.6;
inline constexpr double kLeafReportDeadline = 0.65;
inline constexpr double kRootReportDeadline = 0.85;
inline constexpr double kOrdersDeadline = 0.95;
inline constexpr double kLeafResultDeadline = 1.2;
inline constexpr double kRootResultDeadline = 2.8;

inline constexpr std::uint64_t kWindowsOfCloseAlignment = 4;
inline constexpr std::uint64_t kWindowsBetweenAlignments = 16;
inline constexpr double kCheckpointSeconds = 8;
inline constexpr double kCheckpointsPerSecond = 500;  ///< of the whole job
inline constexpr std::size_t kRanksWithCheapCheckpoints = 16;

}  // namespace laggard::schedule
