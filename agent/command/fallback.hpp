#pragma once

#include <string>

#include "agent/system/environment.hpp"

// When the job runs without Laggard. `words` may start with what is left of mistyped options.
namespace laggard {

/// Does not return if LAGGARD_DISABLE is set.
void obey_disabling(const Words& words);

/// Whether a failure to set up would waste a place in a queue, with nobody there to mend it.
bool is_unattended();

/// Warns, and runs the job unprofiled.
[[noreturn]] void fall_back(const std::string& reason, const Words& words);

}  // namespace laggard
