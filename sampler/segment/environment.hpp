#pragma once

// How `laggard run` instructs the sampler. These are not settings for users.

namespace laggard::environment {

/// Unguessable hex digits. Without them the sampler does nothing. A rank's segment is the shared
/// memory object "laggard-RUN-PID".
inline constexpr const char* kRun = "LAGGARD_RUN_ID";
inline constexpr const char* kOutput = "LAGGARD_RUN_OUTPUT";
inline constexpr const char* kSampleRate = "LAGGARD_RUN_SAMPLE_RATE";
/// PAPI event names, separated by commas.
inline constexpr const char* kCounters = "LAGGARD_RUN_COUNTERS";
/// "1" turns on the dearer checks.
inline constexpr const char* kCheck = "LAGGARD_RUN_CHECK";
/// The file name of a program that is a rank though it never calls MPI_Init.
inline constexpr const char* kRankProgram = "LAGGARD_RUN_RANK_PROGRAM";

}  // namespace laggard::environment
