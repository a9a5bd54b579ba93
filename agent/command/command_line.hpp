#pragma once

#include "agent/system/environment.hpp"

namespace laggard {

inline constexpr int kUsageStatus = 2;

/// Carries out the user's command, given without the program's name, and returns the exit status.
/// Throws what has a message for the user.
int run_command_line(const Words& arguments);

}  // namespace laggard
