#pragma once

#include <vector>

#include "agent/stacks/process_modules.hpp"
#include "agent/stacks/raw_sample.hpp"

namespace laggard {

/// Appends what is new in a thread's ring, and frees its room. Returns false if the ring was
/// damaged, in which case the rest of it is skipped.
bool drain_ring(stacks::ThreadArea& area, const ClockMap& clock, ProcessModules& modules,
                PathBuilder& paths, std::vector<RawSample>& samples);

}  // namespace laggard
