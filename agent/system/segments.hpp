#pragma once

#include <string>

namespace laggard {

inline constexpr const char* kSharedMemoryFolder = "/dev/shm";

/// Whether a rank of the run has a segment on this node.
bool has_segments(const std::string& run_id);

/// Removes the run's segments on this node, and those of the user's that killed jobs left long ago.
void remove_segments(const std::string& run_id);

}  // namespace laggard
