#pragma once

#include "tests/synthetic/synthetic.hpp"

namespace laggard::test {

/// The job's profile, with the timeline that real recorders make of it. It runs in equal steps, of
/// which the first half are balanced: all of a rank's excess falls in the second half. The counters
/// are cycles and instructions, at 2 GHz and an IPC of 1.5.
Profile profile_with_timeline(const SyntheticJob& job, int ticks_per_second = 1000);

/// With as many call paths as ranks, and every rank's list of functions full.
Profile large_profile(int ranks);

}  // namespace laggard::test
